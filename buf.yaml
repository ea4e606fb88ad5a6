version: v2
modules:
  - path: api
  - path: internal/stored
    lint:
      use: [STANDARD]
      # This one lives beside its Go package; the store records its version.
      except: [PACKAGE_DIRECTORY_MATCH, PACKAGE_VERSION_SUFFIX]
lint:
  use: [STANDARD]
breaking:
  use: [FILE]
