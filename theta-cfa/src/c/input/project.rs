//! Reads a compilation database, as CMake, Meson and Bear write it.

use std::path::{Path, PathBuf};

use rustc_hash::FxHashSet;
use serde::Deserialize;
use theta_core::Result;
use theta_core::svcomp::error_near;
use theta_core::syntax::Source;

use super::Flags;
use crate::c::types::DataModel;

/// The name of such a file.
pub(crate) const DATABASE: &str = "compile_commands.json";

/// How the options start that change what a program means, in a way that is not modelled.
const REFUSED: &[&str] = &[
    "-U",
    "-include",
    "-imacros",
    "@",
    "-funsigned-char",
    "-fno-signed-char",
    "-fshort-",
    "-fpack-struct",
    "-funsigned-bitfields",
    "-fno-signed-bitfields",
    "-fsingle-precision-constant",
    "-fsso-struct",
    "-ffast-math",
    "-Ofast",
    "-ffinite-math-only",
    "-funsafe-math-optimizations",
    "-fassociative-math",
    "-freciprocal-math",
    "-fno-signed-zeros",
    "-mms-bitfields",
    "-malign-double",
    "-mlong-double-",
];

/// How those start that pick a processor.
const MACHINE: [&str; 7] = ["-mcpu", "-mthumb", "-marm", "-mfpu", "-mfloat-abi", "-march", "-mmcu"];

/// Those that turn the order of bytes around.
const BIG_ENDIAN: [&str; 5] = ["-mbig-endian", "-mbig", "-mbe8", "-mbe32", "-EB"];

/// How those start that change an ARM ABI.
const OTHER_ABI: [&str; 4] = ["-mabi", "-fno-short-enums", "-fsigned-char", "-fno-unsigned-char"];

#[derive(Deserialize)]
struct Command {
    directory: PathBuf,
    file: PathBuf,
    arguments: Option<Vec<String>>,
    command: Option<String>,
}

/// A source file, and how it is preprocessed.
pub(crate) struct File {
    pub path: PathBuf,
    pub flags: Flags,
}

#[derive(Default)]
pub(crate) struct Project {
    pub files: Vec<File>,
    pub data_model: Option<DataModel>,
    /// The files in other languages, which are left out.
    pub others: Vec<PathBuf>,
    /// Whether a file is compiled so that operations on floats may be fused, or keep more bits.
    pub has_loose_floats: bool,
}

impl Project {
    /// The `given` data model overrides the commands' own. Without one, they must all be for one supported processor.
    pub fn read(path: &Path, given: Option<DataModel>) -> Result<Self> {
        let source = Source::read(path)?;
        let commands: Vec<Command> = serde_json::from_str(source.text()).map_err(|cause| {
            source.error_at(
                cause.line() as u32,
                cause.column().max(1) as u32,
                format!("bad compilation database: {cause}"),
            )
        })?;
        let mut project = Project::default();
        let mut seen = FxHashSet::default();
        for Command { directory, file, arguments, command } in commands {
            let directory = path.parent().unwrap_or(Path::new("")).join(directory);
            let words = arguments.or_else(|| shlex::split(&command?));
            let words = words
                .ok_or_else(|| error_near(&source, &file.to_string_lossy(), "this file has no well-formed command"))?;
            let path = directory.join(&file);
            if path.extension().is_none_or(|ending| ending != "c") {
                project.others.push(path);
            } else if seen.insert(path.clone()) {
                let refuse = |word: &str, cause: &str| error_near(&source, word, format!("`{word}` {cause}"));
                let model = given.map_or_else(|| data_model(&words), Ok);
                let model = model.map_err(|word| refuse(word, "is for a processor that is not supported"))?;
                if let Some(word) = words.iter().find(|word| changes_meaning(word, model)) {
                    let message = format!("the compiler option `{word}` is not supported under {}", model.name());
                    return Err(error_near(&source, word, message));
                }
                let first = *project.data_model.get_or_insert(model);
                if first != model {
                    let cause = format!("is compiled for {}, and the first file for {}", model.name(), first.name());
                    return Err(refuse(&file.to_string_lossy(), &cause));
                }
                project.has_loose_floats |= has_loose_floats(&words, model);
                project.files.push(File { path, flags: flags(&words, &directory) });
            }
        }
        Ok(project)
    }
}

/// The ABI that a command asks for, or else the word that asks for an unknown one.
fn data_model(words: &[String]) -> Result<DataModel, &str> {
    let after = |option| words.windows(2).find(|pair| pair[0] == option).map(|pair| pair[1].as_str());
    let given = words.iter().find_map(|word| word.strip_prefix("--target=")).or(after("-target"));
    let compiler = words.iter().take(2).filter_map(|word| word.rsplit('/').next()).find(|name| name.contains("-gcc"));
    let target = given.or(compiler).unwrap_or("x86_64");
    let is_arm = ["arm", "thumb"].iter().any(|start| target.starts_with(start)) && !target.contains("eb-");
    let is_x86 =
        target.starts_with("x86_64") && !["mingw", "windows", "x32"].iter().any(|other| target.contains(other));
    let is_foreign =
        |word: &&String| ["-mcpu", "-mthumb", "-mmcu", "-mx32", "-m16"].iter().any(|start| word.starts_with(start));
    match target {
        _ if target.starts_with("aarch64-") && !target.contains("apple") => Ok(DataModel::Arm64),
        _ if is_arm && target.contains("linux-gnueabi") => Ok(DataModel::Arm32),
        // clang does not shorten enumerations for this target, and gcc does.
        _ if is_arm && target.contains("none-eabi") && given.is_none() => Ok(DataModel::ArmEabi),
        _ if target.starts_with("i686-linux") => Ok(DataModel::Ilp32),
        _ if !is_x86 => Err(target),
        _ => match words.iter().find(is_foreign) {
            Some(word) => Err(word),
            None if words.iter().any(|word| word == "-m32") => Ok(DataModel::Ilp32),
            None => Ok(DataModel::Lp64),
        },
    }
}

/// Whether an option changes what a program means under an ABI, in a way that is not modelled.
fn changes_meaning(word: &str, model: DataModel) -> bool {
    let is_default = match word {
        "-funsigned-char" | "-fno-signed-char" => model.is_arm(),
        "-fshort-enums" => model == DataModel::ArmEabi,
        _ => false,
    };
    let mut refused = REFUSED.iter().chain(OTHER_ABI.iter().filter(|_| model.is_arm()));
    BIG_ENDIAN.contains(&word) || (!is_default && refused.any(|start| word.starts_with(start)))
}

/// gcc computes with the x87's 80 bits on 32-bit x86, and fuses a product with a sum where the processor can.
fn has_loose_floats(words: &[String], model: DataModel) -> bool {
    let last = |option: &str| words.iter().rev().find_map(|word| word.strip_prefix(option));
    let uses_x87 = last("-mfpmath=").map_or(model == DataModel::Ilp32, |unit| unit != "sse");
    let can_fuse = match model {
        DataModel::Arm64 | DataModel::Arm32 => true,
        DataModel::ArmEabi => last("-mfloat-abi=").is_some_and(|abi| abi != "soft"),
        _ => {
            let is_newer = last("-march=").is_some_and(|processor| !["x86-64", "x86-64-v2"].contains(&processor));
            is_newer || last("-mfma").or(last("-mavx512")).is_some()
        }
    };
    uses_x87 || (can_fuse && last("-ffp-contract=") != Some("off"))
}

fn flags(words: &[String], directory: &Path) -> Flags {
    let machine = words.iter().filter(|word| MACHINE.iter().any(|start| word.starts_with(start))).cloned().collect();
    let (mut flags, mut words) = (Flags { machine, ..Flags::default() }, words.iter());
    while let Some(word) = words.next() {
        let Some(option) = ["-I", "-isystem", "-iquote", "-D"].into_iter().find(|option| word.starts_with(option))
        else {
            continue;
        };
        let value =
            Some(&word[option.len()..]).filter(|value| !value.is_empty()).or_else(|| words.next().map(String::as_str));
        match option {
            "-D" => flags.defines.extend(value.map(String::from)),
            _ => flags.includes.extend(value.map(|folder| directory.join(folder).to_string_lossy().into())),
        }
    }
    flags
}
