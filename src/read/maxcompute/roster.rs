//! A list of workers, which is nearly all of a large export. It is summed up while it is parsed,
//! on a second core if it is long.

use std::sync::mpsc;

use rustc_hash::FxHashMap;

use super::crew::Crew;
use super::names::WorkerId;
use super::worker::Worker;
use crate::profile::Task;
use crate::read::limits;
use crate::read::table::attempts::Status;

/// Parsing this many workers takes several times as long as starting or waking a thread.
const BATCH: usize = 512;
/// So that neither thread waits whenever the other is briefly held up.
const BATCHES_AHEAD: usize = 8;

#[derive(Default)]
pub struct Roster {
    pub first_id: Option<String>,
    /// The workers whose stage is known from where the list stands, or whose id names none.
    pub own: Crew,
    /// The others, by the Fuxi job and the stage in their ids.
    pub named: Vec<((String, String), Crew)>,
    /// The number of stages, inputs and outputs that are kept.
    pub parts: usize,
    /// Where each Fuxi job and stage is in `named`, and where the last worker's is.
    positions: FxHashMap<(String, String), usize>,
    last_position: usize,
    of_one_stage: bool,
    listed: u32,
    /// Nearly every worker has the same status as the one before.
    last_status: (String, Option<Status>),
}

impl Roster {
    /// Takes workers from `next` until it has no more.
    pub fn read<'a, E>(
        of_one_stage: bool,
        mut next: impl FnMut() -> Result<Option<Worker<'a>>, E>,
    ) -> Result<Self, E> {
        let mut roster = Self { of_one_stage, ..Self::default() };
        let mut fills = |batch: &mut Vec<Worker<'a>>| {
            batch.clear();
            while batch.len() < BATCH {
                let Some(worker) = next()? else { return Ok(false) };
                batch.push(worker);
            }
            Ok(true)
        };
        let mut batch = Vec::new();
        if fills(&mut batch)? {
            std::thread::scope(|scope| {
                let (parsed, to_add) = mpsc::sync_channel::<Vec<Worker>>(BATCHES_AHEAD);
                // Batches come back, because memory is freed fastest by the thread that took it.
                let (added, to_refill) = mpsc::channel();
                let roster = &mut roster;
                scope.spawn(move || {
                    for batch in to_add {
                        batch.iter().for_each(|worker| roster.add(worker));
                        _ = added.send(batch);
                    }
                });
                loop {
                    let empty = to_refill.try_recv().unwrap_or_default();
                    _ = parsed.send(std::mem::replace(&mut batch, empty));
                    if !fills(&mut batch)? {
                        return Ok(());
                    }
                }
            })?;
        }
        batch.iter().for_each(|worker| roster.add(worker));
        Ok(roster)
    }

    fn add(&mut self, worker: &Worker) {
        if !limits::JSON_VALUES.allows(self.parts) {
            return;
        }
        let id = worker.id.text().unwrap_or_default();
        self.first_id.get_or_insert_with(|| id.to_owned());
        let id = WorkerId::parse(id);
        let (partition, attempt) =
            id.as_ref().map_or((self.listed, 0), |id| (id.index, id.attempt));
        self.listed += 1;
        let status = self.status(worker.status.text().unwrap_or_default());
        let crew = match id.filter(|_| !self.of_one_stage) {
            Some(id) => {
                self.turn_to(&id);
                &mut self.named[self.last_position].1
            }
            None => &mut self.own,
        };
        let ports = crew.ports();
        worker.with_counters(|counters| match worker.task(status, counters) {
            Some(task) => crew.add(Task { partition, attempt, ..task }, counters),
            None => crew.waits = true,
        });
        self.parts += crew.ports() - ports;
    }

    fn turn_to(&mut self, id: &WorkerId) {
        let last = self.named.get(self.last_position);
        if last.is_some_and(|((job, stage), _)| job == id.fuxi_job && stage == id.stage) {
            return;
        }
        let name = (id.fuxi_job.to_owned(), id.stage.to_owned());
        self.last_position = *self.positions.entry(name).or_insert_with_key(|name| {
            self.parts += 1;
            self.named.push((name.clone(), Crew::default()));
            self.named.len() - 1
        });
    }

    fn status(&mut self, text: &str) -> Option<Status> {
        if self.last_status.0 != text {
            self.last_status = (text.to_owned(), Status::of(text));
        }
        self.last_status.1
    }

    pub fn into_crews(self) -> impl Iterator<Item = Crew> {
        std::iter::once(self.own).chain(self.named.into_iter().map(|(_, crew)| crew))
    }
}
