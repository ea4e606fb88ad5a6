version: v2
modules:
  - path: api
  - path: internal/pipeline/stored
    lint:
      use: [STANDARD]
      # This one lives beside its Go package; the store records its version.
      except: [PACKAGE_DIRECTORY_MATCH, PACKAGE_VERSION_SUFFIX]
    # A store's format is its bytes, whatever Go package reads them.
    breaking:
      use: [WIRE]
  - path: internal/text/constants
    lint:
      use: [STANDARD]
      except: [PACKAGE_DIRECTORY_MATCH, PACKAGE_VERSION_SUFFIX]
lint:
  use: [STANDARD]
breaking:
  use: [FILE]
