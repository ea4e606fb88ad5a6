// Package client is what a Go agent imports to use ibid.
//
// Make one [Client], take a [Context] for each conversation and sub-agent, and
// pass every tool result through [Context.TransformToolResult]. Call
// [Context.Lost] whenever you compact or trim the history, and give the model a
// tool that calls [Client.Expand]. Pass what the provider bills to [Context.ReportUsage].
//
// An agent that has each request in hand as it leaves can pass that through
// [Client.TransformRequest] or [Client.TransformConversation] instead.
package client

import (
	"cmp"
	"context"
	"errors"
	"os"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"time"
	"unicode/utf8"

	"google.golang.org/grpc"
	"google.golang.org/grpc/codes"
	"google.golang.org/grpc/status"
	"google.golang.org/protobuf/types/known/durationpb"

	ibidv1 "github.com/ibid/ibid/api/ibid/v1"
	"github.com/ibid/ibid/internal/local/home"
	"github.com/ibid/ibid/internal/local/launch"
	"github.com/ibid/ibid/internal/local/sent"
	"github.com/ibid/ibid/internal/text/constants"
)

// DefaultTimeout is how long a call may take, starting the service included.
const DefaultTimeout = constants.DefaultTimeoutMs * time.Millisecond

// MainContext names a session's main thread.
const MainContext = "main"

// Errors that callers act on. Test for them with errors.Is.
var (
	// ErrUnavailable means that no service answered.
	ErrUnavailable = errors.New("the ibid service is not available")
	// ErrUnknownID means that no marker has the id. Its message is fit for a model.
	ErrUnknownID = errors.New("unknown id")
)

// Options configures a Client. The zero value is ready to use.
type Options struct {
	// Home is the folder of ibid's state. It defaults to $IBID_HOME, then to the
	// platform's usual place.
	Home string
	// Timeout defaults to DefaultTimeout.
	Timeout time.Duration
	// Binary is the ibid program that is started on demand. It defaults to
	// $IBID_BIN, then to "ibid" on the PATH.
	Binary string
	// NoAutoStart leaves starting the service to someone else.
	NoAutoStart bool
	// Remote, if it has an address, is used in place of the local service.
	Remote Remote
	// Conn replaces the local service's socket. The caller closes it. Unless Home
	// is set too, the client then keeps nothing on disk.
	Conn grpc.ClientConnInterface

	// Host names the agent program in reports and in "ibid status". It defaults to "go".
	Host string
	// Project is the folder that the agent works in, for reports by project.
	Project string
	// Profile, Encoding and HorizonTokens override ibid's config. Profile
	// defaults to $IBID_PROFILE.
	Profile, Encoding string
	HorizonTokens     int
	// Redact hides secrets even if the config does not. So does $IBID_REDACT_ENABLED.
	Redact bool
	// WindowTokens is the model's context window, the default limit on its fill.
	WindowTokens int
	// Prune describes how the provider clears old results, if it does.
	Prune *PruneRule
	// ManualConfirm is for hosts that may change or drop a reply. It then becomes
	// a source only through Context.Confirm, Saw or Holds.
	ManualConfirm bool
}

// PruneRule says that all but the last few results are cleared once a context
// has reached a size and been idle for a time.
type PruneRule struct {
	FromContextTokens int
	AfterIdle         time.Duration
	KeepLastResults   int
}

// Client is safe for concurrent use.
type Client struct {
	service       ibidv1.IbidServiceClient
	conversations ibidv1.ConversationServiceClient
	operations    ibidv1.OperatorServiceClient
	address       string
	disconnect    func() error
	home          home.Dir // empty if nothing is kept on disk
	journal       *sent.Journal
	timeout       time.Duration
	settings      *ibidv1.Settings
	manualConfirm bool
	hang          hang
	// redacting is what the service last said of its config.
	redacting atomic.Bool
	// reporting is read-locked by each report of usage that is under way.
	reporting sync.RWMutex
	// billing has a channel for each of a transport's, which is closed at its end.
	billing sync.Map

	mu       sync.Mutex
	contexts map[[2]string]*Context
}

// New returns a client. It does not reach the service until the first call.
func New(options Options) (*Client, error) {
	c := &Client{
		timeout:       cmp.Or(options.Timeout, DefaultTimeout),
		address:       options.Remote.address(),
		manualConfirm: options.ManualConfirm,
		contexts:      map[[2]string]*Context{},
		settings:      settingsOf(options),
		disconnect:    func() error { return nil },
	}
	conn := options.Conn
	if conn == nil || options.Home != "" {
		dir, err := home.Find(options.Home)
		if err != nil {
			return nil, err
		}
		c.home = dir
	}
	if conn == nil {
		own, err := connect(options, c.home)
		if err != nil {
			return nil, err
		}
		conn = own
		c.disconnect = own.Close
	}
	c.service = ibidv1.NewIbidServiceClient(conn)
	c.conversations = ibidv1.NewConversationServiceClient(conn)
	c.operations = ibidv1.NewOperatorServiceClient(conn)
	c.journal = journalIn(c.home)
	return c, nil
}

// settingsOf returns what is sent with each request.
func settingsOf(options Options) *ibidv1.Settings {
	settings := &ibidv1.Settings{
		Host:          validUTF8(cmp.Or(options.Host, "go")),
		Project:       validUTF8(options.Project),
		Profile:       validUTF8(cmp.Or(options.Profile, os.Getenv(launch.ProfileVariable))),
		Encoding:      validUTF8(options.Encoding),
		WindowTokens:  clampUint32(options.WindowTokens),
		HorizonTokens: clampUint32(options.HorizonTokens),
		Redact:        options.Redact || wantsRedaction(os.Getenv(launch.RedactVariable)),
	}
	if rule := options.Prune; rule != nil {
		settings.Prune = &ibidv1.PruneRule{
			FromContextTokens: clampUint32(rule.FromContextTokens),
			AfterIdle:         durationpb.New(rule.AfterIdle),
			KeepLastResults:   clampUint32(rule.KeepLastResults),
		}
	}
	return settings
}

type connection interface {
	grpc.ClientConnInterface
	Close() error
}

func connect(options Options, dir home.Dir) (connection, error) {
	if remote, err := options.Remote.dial(); err != nil || remote != nil {
		return remote, err
	}
	local := &localService{home: dir}
	if !options.NoAutoStart {
		local.binary = cmp.Or(options.Binary, home.Binary(), "ibid")
	}
	return local, nil
}

// Close reports what each open context has not yet reported, and disconnects.
func (c *Client) Close() error {
	c.reporting.Lock()
	defer c.reporting.Unlock()
	c.mu.Lock()
	open := c.contexts
	c.contexts = map[[2]string]*Context{}
	c.mu.Unlock()
	var err error
	for _, reader := range open {
		// One failure will do: each further one could cost a whole timeout.
		if err = reader.Flush(context.Background()); err != nil {
			break
		}
	}
	_ = c.disconnect() // it fails only if it is closed already
	return err
}

// Selection picks part of a marker's text. The zero value is all of it.
type Selection struct {
	// FromLine and ToLine are both included. They count as the marker's line
	// numbers do, or from 1 if it has none. Zero leaves that end open.
	FromLine, ToLine int
	// Pattern keeps only the lines that match this RE2 expression.
	Pattern string
	// Fence wraps untrusted text in a warning. Set it if the text goes to a model.
	Fence bool
	// Uncharged says that no model gets the text, so it is not taken off the saving,
	// and is no sign that the model struggles with markers.
	Uncharged bool
}

// Expansion is the text that a marker stands for.
type Expansion struct {
	Text string
	// Untrusted says that it came from outside, and should be fenced as it was.
	Untrusted bool
}

// Expand returns the text that the marker with this id stands for.
func (c *Client) Expand(ctx context.Context, id string, selection Selection) (Expansion, error) {
	response, err := call(ctx, c, c.service.Expand, &ibidv1.ExpandRequest{
		Id:        validUTF8(id),
		FromLine:  clampUint32(selection.FromLine),
		ToLine:    clampUint32(selection.ToLine),
		Pattern:   validUTF8(selection.Pattern),
		Fence:     selection.Fence,
		Uncharged: selection.Uncharged,
		Redact:    c.settings.GetRedact(),
	})
	return Expansion{Text: string(response.GetText()), Untrusted: response.GetUntrusted()}, err
}

// CountTokens counts text in the client's encoding.
func (c *Client) CountTokens(ctx context.Context, text string) (int, error) {
	request := &ibidv1.CountTokensRequest{Text: []byte(text), Encoding: c.settings.GetEncoding()}
	response, err := call(ctx, c, c.service.CountTokens, request)
	return int(response.GetTokens()), err
}

// Status describes the service and its store.
func (c *Client) Status(ctx context.Context) (*ibidv1.GetStatusResponse, error) {
	return call(ctx, c, c.service.GetStatus, &ibidv1.GetStatusRequest{})
}

// Forget removes sessions and their text for good, and returns how many there were.
// Their markers no longer expand.
func (c *Client) Forget(ctx context.Context, sessions ...string) (int, error) {
	request := &ibidv1.ForgetRequest{}
	for _, session := range sessions {
		request.Sessions = append(request.Sessions, identifier(session))
	}
	response, err := call(ctx, c, c.service.Forget, request)
	if err == nil {
		err = c.journal.Forget(request.Sessions)
	}
	return int(response.GetSessions()), err
}

// ForgetAll is Forget for every session.
func (c *Client) ForgetAll(ctx context.Context) (int, error) {
	response, err := call(ctx, c, c.service.Forget, &ibidv1.ForgetRequest{All: true})
	if err == nil {
		err = c.journal.ForgetAll()
	}
	return int(response.GetSessions()), err
}

// Stop asks the service to end once its calls have finished.
func (c *Client) Stop(ctx context.Context) error {
	_, err := call(ctx, c, c.service.Stop, &ibidv1.StopRequest{})
	return err
}

func call[Request, Response any](
	ctx context.Context,
	c *Client,
	method func(context.Context, Request, ...grpc.CallOption) (Response, error),
	request Request,
) (Response, error) {
	ctx, cancel := context.WithTimeout(ctx, c.timeout)
	defer cancel()
	if c.isStillHung(ctx) {
		var none Response
		return none, errStillHung
	}
	response, err := method(ctx, request, grpc.MaxCallRecvMsgSize(ibidv1.MaxMessageBytes))
	if status.Code(err) == codes.DeadlineExceeded {
		c.hang.noteTimeout(c.timeout)
	}
	if err != nil {
		err = serviceError{status.Convert(err)}
	} else if told, ok := any(response).(interface{ GetRedacting() bool }); ok {
		c.noteRedacting(told.GetRedacting())
	}
	return response, err
}

// serviceError is a gRPC status that reads as its plain message.
type serviceError struct{ status *status.Status }

func (e serviceError) Error() string              { return e.status.Message() }
func (e serviceError) GRPCStatus() *status.Status { return e.status }

func (e serviceError) Is(target error) bool {
	code := e.status.Code()
	return target == ErrUnavailable && code == codes.Unavailable ||
		target == ErrUnknownID && code == codes.NotFound ||
		target == context.DeadlineExceeded && code == codes.DeadlineExceeded ||
		target == context.Canceled && code == codes.Canceled
}

// validUTF8 makes text fit for a protobuf string.
func validUTF8(text string) string { return strings.ToValidUTF8(text, "\ufffd") }

// identifier is like validUTF8, but keeps different ids different.
func identifier(id string) string {
	if utf8.ValidString(id) {
		return id
	}
	return "\x00" + strconv.QuoteToASCII(id)
}

// clampUint32 brings n into the range of a protobuf field.
func clampUint32(n int) uint32 { return uint32(min(max(int64(n), 0), 1<<32-1)) }
