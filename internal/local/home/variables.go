package home

import (
	"os"
	"strings"
)

// BinaryVariable is the variable that names the ibid program.
const BinaryVariable = "IBID_BIN"

// StoreVariable is the variable that holds the store's URL.
const StoreVariable = "IBID_STORE"

// Address is that of a shared service, or "local".
func Address() string { return strings.TrimSpace(os.Getenv("IBID_ADDRESS")) }

// Token names the tenant of a shared service.
func Token() string { return strings.TrimSpace(os.Getenv("IBID_TOKEN")) }

// CAFile holds the certificates to trust in place of the system's.
func CAFile() string { return os.Getenv("IBID_CA") }

// Binary is the ibid program to start on demand.
func Binary() string { return os.Getenv(BinaryVariable) }

// StoreURL names a store other than the default one.
func StoreURL() string { return strings.TrimSpace(os.Getenv(StoreVariable)) }
