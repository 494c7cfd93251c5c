//! Marks between two axes. Across, positions are percentages; down, they are pixels.

use askama::Template;

use super::axis::{Axis, Tick};

pub(super) const HEIGHT: f64 = 168.0;

/// A line of a label.
pub(super) const LABEL_HEIGHT: f64 = 18.0;

#[derive(Template, Default)]
#[template(path = "plot.html")]
pub(super) struct Plot {
    pub title: String,
    pub note: String,
    pub height: f64,
    pub across: Vec<Tick>,
    pub up: Vec<Tick>,
    pub bars: Vec<Mark>,
    pub dots: Vec<Mark>,
    pub labels: Vec<Label>,
    /// Classes of marks, with what they mean.
    pub legend: Vec<(&'static str, &'static str)>,
}

#[derive(Default)]
pub(super) struct Mark {
    pub x: f64,
    pub y: f64,
    pub width: f64,
    pub height: f64,
    pub class: &'static str,
    pub tip: String,
}

pub(super) struct Label {
    pub x: f64,
    pub y: f64,
    pub anchor: &'static str,
    pub text: String,
}

impl Label {
    /// Above a mark that runs from `left` to `right`, on the side that has room.
    pub fn above(left: f64, right: f64, top: f64, text: String) -> Self {
        let (x, anchor) = if left + right > 100.0 { (right, "end") } else { (left, "start") };
        Self { x, y: top - 5.0, anchor, text }
    }

    pub fn beside(dot: &Mark, text: String) -> Self {
        let (x, anchor) = if dot.x > 50.0 { (dot.x - 3.0, "end") } else { (dot.x + 3.0, "start") };
        Self { x, y: dot.y + 4.0, anchor, text }
    }
}

impl Plot {
    /// A named bar for each value. The last is the one to notice.
    pub fn named_bars(title: String, values: &[(&str, f64)], axis: Axis) -> Self {
        const ROW: f64 = 42.0;
        let height = ROW * values.len() as f64;
        let mut plot = Self { title, height, across: axis.ticks(), ..Self::default() };
        for (at, &(name, value)) in values.iter().enumerate() {
            let y = ROW * at as f64 + LABEL_HEIGHT;
            let class = if at + 1 == values.len() { "tail" } else { "task" };
            let tip = format!("{name} {}", axis.label(value));
            plot.labels.push(Label::above(0.0, 0.0, y, tip.clone()));
            plot.bars.push(Mark { x: 0.0, y, width: axis.at(value), height: 14.0, class, tip });
        }
        plot
    }

    /// A column for each value. Those that are over twice the mean, and the largest, stand out.
    pub fn columns(title: String, values: &[f64], axis: Axis) -> Self {
        let pitch = 100.0 / values.len() as f64;
        let most = values.iter().copied().fold(0.0, f64::max);
        let notable = most.min(values.iter().sum::<f64>() * 2.0 / values.len() as f64);
        let column = |(at, &value): (usize, &f64)| {
            let height = axis.at(value) * HEIGHT / 100.0;
            Mark {
                x: pitch * (at as f64 + 0.1),
                y: HEIGHT - height,
                width: pitch * 0.8,
                height,
                class: if value >= notable { "tail" } else { "task" },
                tip: axis.label(value),
            }
        };
        let bars: Vec<Mark> = values.iter().enumerate().map(column).collect();
        let tallest = bars.iter().max_by(|a, b| a.height.total_cmp(&b.height));
        let label = |it: &Mark| Label::above(it.x, it.x + it.width, it.y, it.tip.clone());
        let labels = tallest.map(label).into_iter().collect();
        Self { title, height: HEIGHT, up: axis.ticks(), bars, labels, ..Self::default() }
    }

    /// Labels columns by name, but for those whose label would run into an earlier one.
    pub fn name_columns(&mut self, names: impl Iterator<Item = (usize, String)>) {
        /// The part of a plot's width that a name and a size take.
        const LABEL_WIDTH: f64 = 20.0;
        let mut labels: Vec<Label> = Vec::new();
        for (at, name) in names {
            let Some(bar) = self.bars.get_mut(at) else { continue };
            let label = Label::above(bar.x, bar.x + bar.width, bar.y, name.clone());
            let left = |it: &Label| if it.anchor == "end" { it.x - LABEL_WIDTH } else { it.x };
            let is_clear = |other: &Label| {
                (left(other) - left(&label)).abs() >= LABEL_WIDTH
                    || (other.y - label.y).abs() >= LABEL_HEIGHT
            };
            if labels.iter().all(is_clear) {
                bar.tip = name;
                labels.push(label);
            }
        }
        if !labels.is_empty() {
            self.labels = labels;
        }
    }

    /// What a screen reader says in place of the picture.
    fn description(&self) -> String {
        let labels = self.labels.iter().map(|label| label.text.as_str());
        [self.title.as_str()].into_iter().chain(labels).collect::<Vec<_>>().join("; ")
    }
}
