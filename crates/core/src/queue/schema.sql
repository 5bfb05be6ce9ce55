-- Format 2. `events` and `blobs` are the record; `proposals` is derived from them.

CREATE TABLE blobs (
    digest  BLOB NOT NULL UNIQUE, -- SHA-256 of content
    content BLOB NOT NULL
);

CREATE TABLE events (
    seq      INTEGER PRIMARY KEY,
    proposal TEXT NOT NULL,
    id       TEXT NOT NULL,
    body     TEXT NOT NULL, -- JSON
    UNIQUE (proposal, id)
);

CREATE TABLE proposals (
    seq         INTEGER PRIMARY KEY,
    id          TEXT NOT NULL UNIQUE,
    ref         TEXT NOT NULL,
    generator   TEXT NOT NULL,
    channel     TEXT NOT NULL,
    confidence  REAL,
    reason      TEXT,
    run         TEXT,
    added       INTEGER NOT NULL,
    removed     INTEGER NOT NULL,
    created_at  INTEGER NOT NULL, -- milliseconds since 1970
    edit_key    INTEGER NOT NULL,
    content_key INTEGER NOT NULL,
    status      TEXT NOT NULL DEFAULT 'pending',
    updated_at  INTEGER NOT NULL DEFAULT 0,
    note        TEXT,
    commit_id   TEXT,
    auto_at     INTEGER,
    flags       INTEGER NOT NULL DEFAULT 0,
    -- Whether it applied when last judged, and what the files it depends on were like then.
    watched     TEXT NOT NULL,
    applies     TEXT,
    stamp       INTEGER,
    seen        INTEGER,
    type        TEXT -- of the asset, unless its ref shows it
);
CREATE INDEX proposals_by_status ON proposals (status, updated_at);
CREATE INDEX proposals_by_age ON proposals (created_at) WHERE status = 'pending';
CREATE INDEX proposals_by_edit ON proposals (ref, edit_key);
CREATE INDEX proposals_by_content ON proposals (ref, content_key);
CREATE INDEX proposals_automatic ON proposals (auto_at) WHERE auto_at IS NOT NULL;
CREATE INDEX proposals_flagged ON proposals (flags) WHERE flags != 0;

-- Small facts by name, such as the write that is under way. Values are JSON.
CREATE TABLE notes (
    name  TEXT PRIMARY KEY,
    value TEXT NOT NULL
);
