name: Snapshot
description: Pack the committed files of a git repository into an archive, and check that it opens.
inputs:
  revision: { description: What to pack, default: HEAD }
  archive: { description: The file to write, default: snapshot.tar }
steps:
  - run: git archive --format=tar {{revision}}
    saveTo: "{{archive}}"
  - run: tar -tf {{archive}}
expect:
  - file: "{{archive}}"
stop:
  timeoutSeconds: 60
observed: tar listed the same files as git ls-files.
