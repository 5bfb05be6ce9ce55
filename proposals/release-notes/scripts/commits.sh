#!/bin/sh
# Lists the subjects of the commits since the last tag.
set -eu
git log --no-merges --format='%s' "$(git describe --tags --abbrev=0)..HEAD"
