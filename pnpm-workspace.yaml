packages:
  - apps/*
  - packages/*
  - examples/plugin
