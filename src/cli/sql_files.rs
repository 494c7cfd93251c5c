//! Sorts the values of `--sql` into the job's own script and the files that may define its views.

use std::path::{Path, PathBuf};

use regex::Regex;
use walkdir::WalkDir;

use super::Failure;
use super::input::Reading;
use unskew::report::SqlFile;
use unskew::{Message, say};

/// The job's script, and the other files.
pub(super) fn read(
    reading: Reading,
    paths: &[PathBuf],
) -> Result<(Option<SqlFile>, Vec<SqlFile>), Failure> {
    let file = |path: &Path| {
        Ok::<_, Failure>(SqlFile { name: path.display().to_string(), text: reading.text(path)? })
    };
    let (folders, named): (Vec<_>, Vec<_>) = paths.iter().partition(|path| path.is_dir());
    let mut files = named.iter().map(|path| file(path)).collect::<Result<Vec<_>, _>>()?;
    if folders.is_empty() && files.len() <= 1 {
        return Ok((files.pop(), files));
    }
    let mut seen: Vec<_> = named.iter().filter_map(|path| path.canonicalize().ok()).collect();
    for folder in &folders {
        for entry in WalkDir::new(folder).sort_by_file_name() {
            let path = entry
                .map_err(|error| Failure::in_file(folder, Message::verbatim(error)))?
                .into_path();
            let is_sql = path.extension().is_some_and(|end| end.eq_ignore_ascii_case("sql"));
            let real = path.canonicalize().ok().filter(|real| is_sql && real.is_file());
            if let Some(real) = real.filter(|real| !seen.contains(real)) {
                files.push(file(&path)?);
                seen.push(real);
            }
        }
    }
    let starting = |words| Regex::new(&format!(r"(?im)(^|[;)])\s*({words})\b")).expect("fixed");
    let writes = starting(r"insert|create\s+(\w+\s+){0,3}table\s[^;]*\bselect");
    let defines = starting(r"create\s+(\w+\s+){0,4}view");
    let is_job = |file: &SqlFile| writes.is_match(&file.text) || !defines.is_match(&file.text);
    let job = match folders.first().filter(|_| named.is_empty()) {
        None => files[..named.len()].iter().position(is_job).unwrap_or(0),
        Some(folder) => {
            let mut jobs = (0..files.len()).filter(|&at| is_job(&files[at]));
            jobs.next().filter(|_| jobs.next().is_none()).ok_or_else(|| {
                Failure::in_file(
                    folder,
                    say!(
                        "cannot tell which file in this folder is the job",
                        "无法判断该目录中哪个文件是作业的 SQL"
                    ),
                )
                .with_help(say!(
                    "name it first, as in --sql job.sql --sql views/",
                    "请先单独指定作业的 SQL，例如 --sql job.sql --sql views/"
                ))
            })?
        }
    };
    Ok((Some(files.remove(job)), files))
}
