//! Names this build of the engine by a checksum of its source. Only the build that saved a run is sure to replay it exactly.

use std::path::Path;

const SOURCES: [&str; 5] = ["../log/src", "../node/src", "src", "../session/src", "../../Cargo.lock"];

fn main() -> std::io::Result<()> {
    let mut hasher = crc32fast::Hasher::new();
    for source in SOURCES {
        println!("cargo::rerun-if-changed={source}");
        hash(Path::new(source), &mut hasher)?;
    }
    println!("cargo::rustc-env=LOGARIUM_BUILD={:08x}", hasher.finalize());
    Ok(())
}

fn hash(path: &Path, hasher: &mut crc32fast::Hasher) -> std::io::Result<()> {
    if path.is_file() {
        hasher.update(&std::fs::read(path)?);
        return Ok(());
    }
    let mut children = path.read_dir()?.map(|entry| Ok(entry?.path())).collect::<std::io::Result<Vec<_>>>()?;
    children.sort();
    children.iter().try_for_each(|child| hash(child, hasher))
}
