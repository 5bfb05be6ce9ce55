//! New git objects, gathered in memory and turned into the files that store them.
//!
//! gix would write them without syncing, and one at a time. A few are stored loose; many go in
//! one pack, which costs two syncs however large it is.

use std::collections::BTreeMap;

use gix::ObjectId;
use gix::actor::Signature;
use gix::objs::{Commit, Kind, WriteTo};
use gix::odb::pack::data::entry::Header;
use gix::zlib::Compression;
use gix::zlib::stream::deflate::{Compress, FlushCompress};

use super::{Entry, GitContext, Repo};
use crate::error::{Error, Result};

/// Git's own threshold for keeping a pack (`transfer.unpackLimit`).
const MOST_LOOSE: usize = 100;

pub struct NewObjects<'r> {
    repo: &'r Repo,
    objects: BTreeMap<ObjectId, (Kind, Vec<u8>)>,
}

impl<'r> NewObjects<'r> {
    pub fn new(repo: &'r Repo) -> Self {
        Self { repo, objects: BTreeMap::new() }
    }

    pub fn add(&mut self, kind: Kind, data: Vec<u8>) -> Result<ObjectId> {
        let id = gix::objs::compute_hash(self.repo.git.object_hash(), kind, &data).git("hash an object")?;
        self.objects.insert(id, (kind, data));
        Ok(id)
    }

    pub fn add_object(&mut self, object: &impl WriteTo) -> Result<ObjectId> {
        let mut data = Vec::with_capacity(object.size() as usize);
        object.write_to(&mut data).git("encode an object")?;
        self.add(object.kind(), data)
    }

    /// The tree `root` with each path set, or removed where its entry is `None`.
    pub fn add_tree<'a>(
        &mut self,
        root: Option<ObjectId>,
        edits: impl IntoIterator<Item = (&'a str, Option<Entry>)>,
    ) -> Result<ObjectId> {
        let git = &self.repo.git;
        let root = match root {
            Some(id) => git.find_tree(id).git("read a tree")?.decode().git("read a tree")?.into(),
            None => gix::objs::Tree::empty(),
        };
        let mut editor = gix::objs::tree::Editor::new(root, &git.objects, git.object_hash());
        for (path, entry) in edits {
            match entry {
                Some(entry) => editor.upsert(path.split('/'), entry.kind, entry.id),
                None => editor.remove(path.split('/')),
            }
            .git("edit a tree")?;
        }
        editor.write(|tree| self.add_object(tree))
    }

    /// Writes the objects without syncing, for a dry run. No ref points to them, so they need not
    /// survive a crash.
    pub fn write_unsynced(self) -> Result<()> {
        use gix::objs::Write;
        let git = &self.repo.git;
        self.objects
            .values()
            .try_for_each(|(kind, data)| git.objects.write_buf(*kind, data).map(drop).map_err(Error::bug))
    }

    /// The files to create under `objects/`, in the order in which they must appear.
    pub fn into_files(self) -> Result<Vec<(String, Vec<u8>)>> {
        let mut packer = Packer::default();
        if self.objects.len() > MOST_LOOSE {
            return self.into_pack(&mut packer);
        }
        let loose = |(id, (kind, data)): (ObjectId, (Kind, Vec<u8>))| {
            let name = id.to_string();
            let mut file = Vec::new();
            packer.compress(
                kind,
                &[&gix::objs::encode::loose_header(kind, data.len() as u64), &data[..]].concat(),
                &mut file,
            )?;
            Ok((format!("{}/{}", &name[..2], &name[2..]), file))
        };
        self.objects.into_iter().map(loose).collect()
    }

    /// A pack without deltas and its index, both in version 2 (see `git help format-pack`).
    fn into_pack(self, packer: &mut Packer) -> Result<Vec<(String, Vec<u8>)>> {
        let count = self.objects.len() as u32;
        let mut pack = [*b"PACK", 2u32.to_be_bytes(), count.to_be_bytes()].concat();
        let (mut ids, mut checksums, mut offsets) = (Vec::new(), Vec::new(), Vec::new());
        let mut fan_out = [0u32; 256];
        for (id, (kind, data)) in self.objects {
            let start = pack.len();
            let offset = i32::try_from(start).map_err(|_| crate::limits::exceeded("this commit", "2 GiB"))?;
            let header = match kind {
                Kind::Commit => Header::Commit,
                Kind::Tree => Header::Tree,
                Kind::Blob => Header::Blob,
                Kind::Tag => Header::Tag,
            };
            header.write_to(data.len() as u64, &mut pack).git("write a pack")?;
            packer.compress(kind, &data, &mut pack)?;
            fan_out[usize::from(id.first_byte())..].iter_mut().for_each(|total| *total += 1);
            ids.extend(id.as_bytes());
            checksums.extend(crc32fast::hash(&pack[start..]).to_be_bytes());
            offsets.extend(offset.to_be_bytes());
        }
        let seal = |file: &mut Vec<u8>| -> Result<ObjectId> {
            let mut hasher = gix::hash::hasher(self.repo.git.object_hash());
            hasher.update(file);
            let checksum = hasher.try_finalize().git("hash a pack")?;
            file.extend(checksum.as_bytes());
            Ok(checksum)
        };
        let name = seal(&mut pack)?;
        let fan_out = fan_out.map(u32::to_be_bytes).concat();
        let mut index =
            [b"\xFFtOc\0\0\0\x02", &*fan_out, &ids, &checksums, &offsets, name.as_bytes()].concat();
        seal(&mut index)?;
        Ok(vec![(format!("pack/pack-{name}.pack"), pack), (format!("pack/pack-{name}.idx"), index)])
    }
}

pub fn new_commit(
    tree: ObjectId,
    parent: Option<ObjectId>,
    (author, committer): (Signature, Signature),
    message: &str,
) -> Commit {
    let parents = parent.into_iter().collect();
    Commit {
        tree,
        parents,
        author,
        committer,
        encoding: None,
        message: message.into(),
        extra_headers: Vec::new(),
    }
}

/// Reusable zlib compressors. Setting one up costs more than compressing a small object.
#[derive(Default)]
struct Packer {
    fast: Option<Compress>,
    stored: Option<Compress>,
}

impl Packer {
    fn compress(&mut self, kind: Kind, data: &[u8], out: &mut Vec<u8>) -> Result<()> {
        // A large tree is mostly hashes, which do not shrink.
        let zlib = if kind == Kind::Tree && data.len() > 32 * 1024 {
            self.stored.get_or_insert_with(|| Compress::new(Compression::NONE))
        } else {
            self.fast.get_or_insert_with(|| Compress::new(Compression::BEST_SPEED))
        };
        if zlib.total_in() + zlib.total_out() > 0 {
            zlib.reset();
        }
        let start = out.len();
        out.resize(start + data.len() + data.len() / 4 + 128, 0);
        let status =
            zlib.compress(data, &mut out[start..], FlushCompress::Finish).git("compress an object")?;
        out.truncate(start + zlib.total_out() as usize);
        if status == gix::zlib::Status::StreamEnd {
            Ok(())
        } else {
            Err(Error::bug("an object outgrew its buffer"))
        }
    }
}
