name: ibid
version: "1"
description: Replaces text that the model already has in tool results with short markers.
provides_tools:
  - ibid_expand
