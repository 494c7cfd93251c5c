//! The cost model, each effect and the replay, against sums worked out by hand.

use super::cost::{CostModel, Sort};
use super::{Effect, Range, Saving, Schedule, SkewedStage, core_min, gb_min};
use crate::profile::{Capacity, Edge, Flow, Query, Source, Stage, StageIndex, Task, TimeSplit};
use crate::stats::{Measure, StageWork, rounded};

/// A stage of tasks given as `(start, seconds, rows)`.
fn stage(tasks: &[(f64, f64, u64)]) -> Stage {
    let task = |(&(start_s, seconds, rows), partition)| Task {
        partition,
        start_s: Some(start_s).into(),
        duration_s: Some(seconds).into(),
        rows: Some(rows).into(),
        ..Task::default()
    };
    Stage::with_tasks("stage", Source::Shuffle, tasks.iter().zip(0..).map(task).collect())
}

fn after_first(flow: Flow, stage: Stage) -> Stage {
    Stage { upstream: vec![Edge { from: StageIndex(0), flow }], ..stage }
}

fn schedule(capacity: Capacity, wall_s: f64, stages: Vec<Stage>) -> (Schedule, Vec<StageWork>) {
    let works: Vec<StageWork> = stages.iter().map(StageWork::of).collect();
    let query =
        Query { start_s: Some(0.0), wall_s: Some(wall_s), capacity, stages, ..Query::default() };
    (Schedule::of(&query, &works), works)
}

/// A task takes 2 s and 0.1 s a row. Of 1,200 rows, 800 are the hot task's excess.
fn hot_stage() -> Stage {
    stage(&[(10.0, 92.0, 900), (10.0, 12.0, 100), (10.0, 12.0, 100), (10.0, 12.0, 100)])
}

/// The second stage of a query, whose first task is hot.
fn skewed(work: &StageWork) -> SkewedStage<'_> {
    SkewedStage {
        stage: StageIndex(1),
        work,
        hot: &[0],
        measure: Measure::Rows,
        hot_input: None,
        is_window: false,
        moves: 1.0,
        sender: Some(StageIndex(0)),
        repacked_from: None,
    }
}

/// The saving on `receiver`, which follows a scan by four tasks of 10 s and 300 rows each.
fn saving_on(receiver: Stage, effect: Effect, adjust: fn(&mut SkewedStage)) -> Saving {
    let wall_s = receiver.tasks[0].end_s().unwrap();
    let stages = vec![stage(&[(0.0, 10.0, 300); 4]), after_first(Flow::Barrier, receiver)];
    let (schedule, works) = schedule(Capacity::OnDemand, wall_s, stages);
    let mut skewed = skewed(&works[1]);
    adjust(&mut skewed);
    schedule.saving(skewed, effect, wall_s, Some(4.0), &Default::default()).unwrap()
}

/// The wall seconds and task seconds that are expected to go, of the 102 and 168 with `hot_stage`.
fn saved(effect: Effect) -> (f64, f64) {
    let saving = saving_on(hot_stage(), effect, |_| {});
    (saving.wall_s.expected, (saving.core_min.expected * 600.0).round() / 10.0)
}

fn rehash(salts: Option<u32>, second_stage: bool, copied_rows: f64) -> Effect {
    Effect::Rehash { salts, second_stage, copied_rows }
}

/// The model of tasks given as `(rows, seconds)`, of which the first is hot.
fn fit(tasks: &[(f64, f64)], sort_s: Option<f64>) -> Option<CostModel> {
    let sort = Sort { total_s: sort_s, rows_per_unit: 1.0, growth: 1.0, scale: 0.0 };
    CostModel::fit(tasks.len(), |at| Some(tasks[at]), &[0], sort)
}

#[test]
fn the_cost_model_is_a_line_through_the_ordinary_and_the_hot_tasks() {
    // (92 - 12) s over (900 - 100) rows is 0.1 s a row, which leaves 2 s of the 12.
    let model = fit(&[(900.0, 92.0), (100.0, 12.0)], None).unwrap();
    assert_eq!([model.fixed_s(), model.seconds(300.0)].map(rounded), [2.0, 32.0]);
}

#[test]
fn the_cost_model_is_a_curve_where_hot_rows_cost_more_each() {
    // Ten times the rows take a hundred times as long, so twice the rows take four times.
    let model = fit(&[(1000.0, 100.0), (100.0, 1.0), (100.0, 1.0)], None).unwrap();
    assert_eq!([model.fixed_s(), model.seconds(200.0)].map(rounded), [0.0, 4.0]);
}

#[test]
fn no_cost_model_fits_where_the_slow_task_is_no_larger() {
    assert_eq!(fit(&[(100.0, 100.0), (100.0, 1.0)], None), None);
}

#[test]
fn a_smaller_sort_costs_less_for_each_row() {
    // 256 and 16 rows take 2,048 and 64 comparisons of 1 s, and each row 1 s besides.
    let model = fit(&[(256.0, 2304.0), (16.0, 80.0)], Some(2112.0)).unwrap();
    assert_eq!([model.seconds(64.0), model.unsorted_s(64.0)].map(rounded), [448.0, 64.0]);
}

#[test]
fn a_salt_makes_a_sort_compare_its_rows() {
    // 64 rows take 384 comparisons of 0.5 s, but only in a stage that sorts.
    let salted_s =
        |sort_s| fit(&[(256.0, 256.0), (16.0, 16.0)], sort_s).unwrap().salted_s(64.0, 0.5);
    assert_eq!([salted_s(Some(0.0)), salted_s(None)], [256.0, 64.0]);
}

#[test]
fn the_other_side_of_a_join_is_no_work_for_a_broadcast() {
    // Each task has 20 rows of the other side, so 1,120 rows take 112 s: 8 s less than 1,200.
    let bypass = Effect::Bypass { hot_only: false, second_scan: false };
    let saving = saving_on(hot_stage(), bypass, |skewed| skewed.hot_input = Some(1120.0));
    assert_eq!(saving.wall_s.expected, saved(bypass).0 + 2.0);
}

#[test]
fn after_a_broadcast_each_task_builds_the_whole_hash_table() {
    let time_split = TimeSplit { hash_build_s: Some(3.0), ..TimeSplit::default() };
    let bypass = Effect::Bypass { hot_only: false, second_scan: false };
    let saving = saving_on(Stage { time_split, ..hot_stage() }, bypass, |_| {});
    assert_eq!(saving.wall_s.expected, saved(bypass).0 - 3.0);
}

#[test]
fn the_branches_of_a_union_run_in_turn_in_a_pipeline() {
    let receiver = stage(&[(0.0, 92.0, 900), (0.0, 12.0, 100), (0.0, 12.0, 100), (0.0, 12.0, 100)]);
    let stages = vec![stage(&[(0.0, 10.0, 300); 4]), after_first(Flow::Pipeline, receiver)];
    let (schedule, works) = schedule(Capacity::Segments(4), 92.0, stages);
    let effect = Effect::Bypass { hot_only: true, second_scan: true };
    let saving =
        schedule.saving(skewed(&works[1]), effect, 92.0, None, &Default::default()).unwrap();
    // Each segment has 12 s for the cold branch, 5 + 20 - 3.3 s for the hot one, and 6.7 s for the scan.
    assert_eq!(saving.wall_s.expected, rounded(92.0 - 121.0 / 3.0));
}

#[test]
fn cost_is_task_time_by_what_a_task_reserves() {
    // Two tasks of 90 s are 3 minutes.
    let silent = stage(&[(0.0, 90.0, 1); 2]);
    let stated = Stage { cores_per_task: Some(2.0), gb_per_task: Some(4.0), ..silent.clone() };
    let work = StageWork::of(&silent);
    assert_eq!((core_min(&silent, &work), gb_min(&silent, &work)), (Some(3.0), None));
    assert_eq!((core_min(&stated, &work), gb_min(&stated, &work)), (Some(6.0), Some(12.0)));
}

#[test]
fn levelling_gives_every_task_the_mean_and_saves_no_work() {
    // 300 rows take 32 s, or 36.8 s and 27.2 s at 15% either way, in place of 92 s.
    let saving = saving_on(hot_stage(), Effect::Level, |_| {});
    assert_eq!(saving.wall_s, Range { low: 55.2, expected: 60.0, high: 64.8 });
    // Four cores are held for a minute less.
    assert_eq!((saving.core_min.expected, saving.idle_core_min), (0.0, Some(4.0)));
}

#[test]
fn only_the_share_that_moves_is_spread() {
    // The hot task keeps 500 rows and gets 100 of the 400 back: 62 s in place of 92 s.
    let saving = saving_on(hot_stage(), Effect::Level, |skewed| skewed.moves = 0.5);
    assert_eq!(saving.wall_s.expected, 30.0);
}

#[test]
fn rehashing_pays_for_the_salt_the_copies_and_the_second_stage() {
    // The salt adds a fifth to the scan's 40 task seconds: 12 + 32 s.
    assert_eq!(saved(rehash(None, false, 0.0)), (58.0, -8.0));
    // 400 copied rows add 10 s to each of four tasks.
    assert_eq!(saved(rehash(None, false, 400.0)), (48.0, -48.0));
    // Four more tasks each take 2 s to start and a tenth of 100 ordinary rows' 10 s.
    assert_eq!(saved(rehash(None, true, 0.0)), (55.0, -20.0));
}

#[test]
fn one_salt_moves_the_hot_rows_without_spreading_them() {
    // Whichever task gets them takes 92 s, after a scan that is 2 s longer.
    assert_eq!(saved(rehash(Some(1), false, 0.0)), (-2.0, -8.0));
}

#[test]
fn an_engine_that_merges_partitions_packs_the_spread_rows_into_more_tasks() {
    // Sixteen partitions of 75 rows, of which two exceed the ordinary 100: 12 + 9.5 s.
    let saving =
        saving_on(hot_stage(), rehash(None, false, 0.0), |skewed| skewed.repacked_from = Some(16));
    assert_eq!(saving.wall_s.expected, 80.5);
}

#[test]
fn rows_that_bypass_the_shuffle_are_worked_on_by_their_sender() {
    let bypass = |hot_only, second_scan| saved(Effect::Bypass { hot_only, second_scan });
    // The scan's 40 task seconds lose 20 and gain 120 - 20 for all rows: 30 s a task, and no stage.
    assert_eq!(bypass(false, false), (72.0, 48.0));
    // For two thirds of the rows, 40 - 13.3 + 80 - 13.3 task seconds: 23.3 s, then the stage's 12 s.
    assert_eq!(bypass(true, false), (66.6667, 26.7));
    // The scan takes 6.7 s for the cold rows. The stage then runs it again, in 20 + 66.7 task seconds.
    assert_eq!(bypass(true, true), (73.6667, 6.7));
}

#[test]
fn splitting_cuts_the_hot_rows_into_tasks_that_each_have_to_start() {
    // Two thirds of the rows deserve 3 of 4 tasks: 2 + 80 / 3 s each.
    assert_eq!(saved(Effect::Split { most_pieces: 8 }), (63.3333, -6.0));
    // Two pieces take 2 + 40 s each.
    assert_eq!(saved(Effect::Split { most_pieces: 2 }), (50.0, -4.0));
}

#[test]
fn dividing_one_task_shares_its_time() {
    // 10 + 120 s become 12 + 120 / 4 s.
    let saving = saving_on(stage(&[(10.0, 120.0, 1200)]), Effect::Divide { tasks: 4 }, |_| {});
    assert_eq!(saving.wall_s.expected, 88.0);
}

#[test]
fn tasks_queue_for_slots() {
    let tasks = stage(&[(0.0, 30.0, 1), (0.0, 10.0, 1), (10.0, 10.0, 1), (20.0, 10.0, 1)]);
    let (schedule, works) = schedule(Capacity::Slots(2), 30.0, vec![tasks]);
    assert_eq!(schedule.replay(), 30.0);
    // Four tasks of 10 s on two slots take 20 s.
    assert_eq!(schedule.sooner_with(StageIndex(0), &works[0], |_, _| 10.0), 10.0);
}

#[test]
fn a_query_that_never_got_its_declared_slots_is_replayed_on_those_it_had() {
    let in_turn = stage(&[(0.0, 10.0, 1), (10.0, 10.0, 1), (20.0, 10.0, 1)]);
    let (schedule, _) = schedule(Capacity::Slots(2), 30.0, vec![in_turn]);
    assert_eq!((schedule.slots, schedule.replay()), (Some(1), 30.0));
}

#[test]
fn a_barrier_passes_on_all_that_its_sender_saves() {
    // 40 s, a gap of 3 s, 35 s, and 2 s to commit.
    let receiver = after_first(Flow::Barrier, stage(&[(43.0, 35.0, 1)]));
    let stages = vec![stage(&[(0.0, 40.0, 1), (0.0, 10.0, 1)]), receiver];
    let (schedule, works) = schedule(Capacity::OnDemand, 80.0, stages);
    assert_eq!(schedule.replay(), 80.0);
    assert_eq!(schedule.sooner_with(StageIndex(0), &works[0], |_, _| 10.0), 30.0);
}

#[test]
fn a_pipeline_ends_no_sooner_than_its_receivers_own_work() {
    // The receiver works for 35 s, of which 5 s follow the sender's 40 s.
    let receiver = after_first(Flow::Pipeline, stage(&[(10.0, 35.0, 1)]));
    let stages = vec![stage(&[(0.0, 40.0, 1), (0.0, 10.0, 1)]), receiver];
    let (schedule, works) = schedule(Capacity::OnDemand, 45.0, stages);
    let sooner = |seconds| schedule.sooner_with(StageIndex(0), &works[0], |_, _| seconds);
    assert_eq!(schedule.replay(), 45.0);
    // 36 + 5 s; but 10 + 5 s is less than the receiver's own 35 s.
    assert_eq!([sooner(36.0), sooner(10.0)], [4.0, 10.0]);
}

#[test]
fn a_stage_saves_wall_time_only_while_it_is_on_the_critical_path() {
    let stages = vec![stage(&[(0.0, 40.0, 1)]), stage(&[(0.0, 50.0, 1)])];
    let (schedule, works) = schedule(Capacity::OnDemand, 50.0, stages);
    let sooner = |at: usize| schedule.sooner_with(StageIndex(at), &works[at], |_, _| 1.0);
    assert_eq!(schedule.critical_path(), [StageIndex(1)]);
    // Without the longer stage, the query still waits 40 s for the other.
    assert_eq!([sooner(0), sooner(1)], [0.0, 10.0]);
}

#[test]
fn stages_that_ran_in_turn_stay_in_turn_without_an_edge() {
    let stages = vec![stage(&[(0.0, 40.0, 1)]), stage(&[(41.0, 9.0, 1)])];
    let (schedule, works) = schedule(Capacity::OnDemand, 50.0, stages);
    assert_eq!(schedule.sooner_with(StageIndex(0), &works[0], |_, _| 10.0), 30.0);
}

#[test]
fn shared_groundwork_tells_one_hot_task_from_two() {
    let receiver = stage(&[
        (10.0, 92.0, 900),
        (10.0, 92.0, 900),
        (10.0, 12.0, 100),
        (10.0, 12.0, 100),
        (10.0, 12.0, 100),
    ]);
    let stages = vec![stage(&[(0.0, 10.0, 525); 4]), after_first(Flow::Barrier, receiver)];
    let (schedule, works) = schedule(Capacity::OnDemand, 102.0, stages);
    let groundwork = Default::default();
    let [one, both] = [&[0][..], &[0, 1]].map(|hot| {
        let skewed = SkewedStage { hot, ..skewed(&works[1]) };
        schedule.saving(skewed, Effect::Level, 102.0, None, &groundwork).unwrap().wall_s.expected
    });
    assert!(one < 0.0 && both > 0.0, "{one} {both}");
}
