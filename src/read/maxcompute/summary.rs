//! The text Summary, alone or in a console log with any number of statements.

use super::console::{self, Typed};
use super::facts::{Port, StageFacts, Statement};
use super::joined::unjoined;
use crate::profile::{Caveat, Spread};
use crate::read::cells::{self, Mark};
use crate::read::{Fault, ReadError, grid};
use crate::say;

/// How long a record may grow while the rest of its wrapped line is looked for.
const MAX_WRAPPED: usize = 4096;

#[derive(Clone, Copy, Default, PartialEq)]
enum Section {
    #[default]
    None,
    Inputs,
    Outputs,
    WorkerTime,
    InputRecords,
    OutputRecords,
    Dumps,
    OperatorRows,
    /// Any other heading. Its lines may still name operators.
    Other,
}

#[derive(Default)]
struct Reader<'a> {
    done: Vec<Statement>,
    current: Statement,
    typed: Typed,
    section: Section,
    /// The last heading, which names a stage if a count of workers follows.
    heading: &'a str,
    /// The start of a record whose closing bracket has not come yet.
    wrapped: String,
    /// A statement showed progress and never got its Summary.
    abandoned: bool,
}

pub fn is_in(text: &str) -> bool {
    let markers = ["nstance count:", "orker count:", "orker Count:", "resource cost: cpu"];
    markers.iter().any(|marker| text.contains(marker))
}

/// The statements that have a Summary.
pub fn statements(text: &str, caveats: &mut Vec<Caveat>) -> Result<Vec<Statement>, ReadError> {
    let mut reader = Reader::default();
    let mut lines = grid::numbered_lines(text).peekable();
    let mut cut_off = false;
    while let Some((number, line)) = lines.next() {
        match reader.line(console::unprefixed(line)) {
            Err(_) if lines.peek().is_none() && !text.ends_with('\n') => cut_off = true,
            result => result.map_err(|fault| ReadError::from(fault).at_line(number))?,
        }
    }
    cut_off |= reader.is_incomplete();
    reader.finish_statement();
    if reader.done.is_empty() {
        return Err(Fault::CutOff(say!(
            "the file is cut off before the Summary's first stage",
            "文件不完整，还没到 Summary 的第一个 Task 就中断了"
        ))
        .into());
    }
    caveats.extend(cut_off.then_some(Caveat::CutOff));
    caveats.extend(reader.abandoned.then_some(Caveat::Unfinished));
    Ok(reader.done)
}

impl<'a> Reader<'a> {
    fn line(&mut self, line: &'a str) -> Result<(), Fault> {
        if line.is_empty() || self.typed.takes(line) {
            return Ok(());
        }
        unjoined(line).into_iter().try_for_each(|part| self.part(part))
    }

    fn part(&mut self, line: &'a str) -> Result<(), Fault> {
        if let Some(id) = line.strip_prefix("ID = ") {
            self.finish_statement();
            self.current.instance_id =
                id.split(|c: char| !c.is_ascii_alphanumeric()).next().map(str::to_owned);
            (self.current.sql, self.current.settings) = self.typed.submit();
            return Ok(());
        }
        self.current.pending |= console::is_progress(line);
        let (label, value) =
            line.split_once(':').map_or((line, None), |(label, value)| (label, Some(value.trim())));
        let number = || {
            let figure = value.and_then(|value| Mark::Point.number(value));
            figure.ok_or_else(|| {
                Fault::Malformed(say!(
                    "`{label}` is not followed by a number",
                    "`{label}` 后面缺少数字"
                ))
            })
        };
        match (label.to_ascii_lowercase().as_str(), value) {
            ("resource cost", Some(cost)) => {
                self.open_summary();
                self.current.core_min = figure(cost, "cpu");
                self.current.gb_min = figure(cost, "memory");
            }
            ("inputs", Some("")) => {
                self.open_summary();
                self.section = Section::Inputs;
            }
            ("job run time", Some(_)) => {
                self.current.run_times_s.push(number()?);
                self.section = Section::None;
            }
            ("instance count" | "worker count", Some(_)) if !self.heading.is_empty() => {
                let fuxi_job = self.current.run_times_s.len().to_string();
                let stage = StageFacts::named(std::mem::take(&mut self.heading), &fuxi_job);
                self.current.stages.push(StageFacts { width: Some(number()? as u32), ..stage });
                self.section = Section::None;
            }
            ("run time", Some(_)) => {
                if let Some(stage) = self.current.stages.last_mut() {
                    stage.run_time_s = Some(number()?);
                }
            }
            (title, Some("")) if !self.is_wrapped_record(label) => {
                self.heading = label;
                self.section = match title {
                    "outputs" => Section::Outputs,
                    "instance time" => Section::WorkerTime,
                    "input records" => Section::InputRecords,
                    "output records" => Section::OutputRecords,
                    "reader dumps" | "writer dumps" => Section::Dumps,
                    "metrics_output_count" => Section::OperatorRows,
                    _ => Section::Other,
                };
            }
            _ => return self.record(line),
        }
        self.wrapped.clear();
        Ok(())
    }

    /// Whether a line that ends in a colon is a record that was wrapped there, and so no heading.
    fn is_wrapped_record(&self, label: &str) -> bool {
        self.wrapped.contains("(min")
            || ["StreamLine", "Table"].iter().any(|port| label.starts_with(port))
    }

    fn record(&mut self, line: &str) -> Result<(), Fault> {
        if self.section == Section::WorkerTime {
            self.section = Section::None;
            if let Some(stage) = self.current.stages.last_mut() {
                stage.worker_time_s = worker_time(line, stage.width.unwrap_or(1))
                    .ok_or_else(|| lacks_figures("instance time"))?;
            }
            return Ok(());
        }
        if self.section == Section::None || self.wrapped.len() > MAX_WRAPPED {
            self.wrapped.clear();
            return Ok(());
        }
        self.wrapped.push_str(line);
        // A list of partitions ends in `...(62): 100 (200 bytes)`.
        let lists_tables = matches!(self.section, Section::Inputs | Section::Outputs);
        if !line.contains(')') || lists_tables && !self.wrapped.ends_with("bytes)") {
            return Ok(());
        }
        let record = std::mem::take(&mut self.wrapped);
        let Some((before, figures)) = record.rsplit_once('(') else { return Ok(()) };
        let Some((name, total)) = before.rsplit_once(':') else { return Ok(()) };
        let total = cells::count(total.trim()).map(|total| total as f64);
        let (min, max) = (figure(figures, "min:"), figure(figures, "max:"));
        let max_at = figure(figures, "MaxInstance:").map(|index| index as u32);
        let port = Port {
            name: name.trim().to_owned(),
            rows: Spread { min, max, total, max_at, quartiles: None },
            ..Port::default()
        };
        match (self.section, self.current.stages.last_mut()) {
            (Section::Inputs, _) => self.current.inputs.push((port.name, total)),
            (Section::Outputs, _) => self.current.outputs.push(port.name),
            // Whatever the console prints next follows the last section without a heading.
            _ if !figures.contains("min") => {}
            (Section::InputRecords | Section::OutputRecords, _)
                if min.and(max).and(total).is_none() =>
            {
                return Err(lacks_figures(&port.name));
            }
            (Section::InputRecords, Some(stage)) => stage.inputs.push(port),
            (Section::OutputRecords, Some(stage)) => stage.outputs.push(port),
            (Section::Dumps, Some(stage)) => stage.dumped |= max > Some(0.0),
            (Section::OperatorRows, Some(stage)) => stage.steps.push(port),
            (_, Some(stage)) => stage.steps.push(Port { name: port.name, ..Port::default() }),
            (_, None) => {}
        }
        Ok(())
    }

    /// Summaries may follow each other without an `ID =` line.
    fn open_summary(&mut self) {
        if !self.current.stages.is_empty() {
            self.finish_statement();
        }
    }

    fn finish_statement(&mut self) {
        let mut statement = std::mem::take(&mut self.current);
        self.section = Section::None;
        let showed_progress = std::mem::take(&mut statement.pending);
        if statement.stages.is_empty() {
            self.abandoned |= showed_progress;
            return;
        }
        // `wait` prints the Summary of the same instance again.
        let id = &statement.instance_id;
        if id.is_none() || self.done.last().is_none_or(|last| last.instance_id != *id) {
            self.done.push(statement);
        }
    }

    /// Whether the text stops inside a stage, or before the one that takes the last shuffle.
    fn is_incomplete(&self) -> bool {
        let stages = &self.current.stages;
        let Some(last) = stages.last() else { return self.current.core_min.is_some() };
        let mut outputs = stages.iter().flat_map(|stage| &stage.outputs);
        let only_shuffles = outputs.all(|port| port.name.starts_with("StreamLineWrite"));
        only_shuffles
            || last.outputs.is_empty() && last.width > Some(0)
            || self.wrapped.contains("(min")
    }
}

fn lacks_figures(what: &str) -> Fault {
    Fault::Malformed(say!(
        "{what} lacks a number where its min, max or total should be",
        "{what} 的 min、max 或总数缺少数字",
        what = cells::excerpt(what)
    ))
}

/// The number after `label`.
fn figure(text: &str, label: &str) -> Option<f64> {
    let after = text.split_once(label)?.1.trim_start();
    let length =
        after.find(|c: char| !c.is_ascii_digit() && !".,E".contains(c)).unwrap_or(after.len());
    Mark::Point.number(after[..length].trim_end_matches(','))
}

fn worker_time(line: &str, width: u32) -> Option<Spread> {
    let (min, max, mean) = (figure(line, "min:")?, figure(line, "max:")?, figure(line, "avg:")?);
    // The mean is cut to whole seconds, so the middle of that second is the best guess at it.
    let mean = if mean.fract() == 0.0 { mean + 0.5 } else { mean };
    let others = f64::from(width.saturating_sub(1));
    let total = (mean * f64::from(width)).min(min + others * max).max(max + others * min);
    Some(Spread { min: Some(min), max: Some(max), total: Some(total), ..Spread::default() })
}
