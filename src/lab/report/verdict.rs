//! What the times say, in plain words. One algorithm beats another only where their 95% intervals
//! do not overlap; anywhere else they are tied.

use super::panels::{Panel, Scale, Series};
use crate::base::text::{duration, listed, rounded};
use crate::lab::statistics::{self, Estimate, Fit};

/// An algorithm's time at each x, where it has a fair one.
struct Contender<'a> {
    name: &'a str,
    times: Vec<Option<Estimate>>,
}

pub(super) struct Growth {
    pub quadratic: Option<Fit>,
    pub exponent: Option<Estimate>,
    /// Over the larger half of the x values, where fixed costs matter least.
    pub late_exponent: Option<Estimate>,
}

impl Growth {
    pub fn of(series: &Series) -> Self {
        let points: Vec<_> = series
            .cells
            .iter()
            .filter_map(|cell| Some((cell.x, cell.summary.unbiased_time()?.value)))
            .collect();
        Self {
            quadratic: statistics::polynomial(&points, 2),
            exponent: statistics::exponent(&points),
            late_exponent: statistics::exponent(&points[points.len() / 2..]),
        }
    }
}

pub(super) fn with_interval(estimate: Estimate) -> String {
    format!("{:.2} ({:.2} to {:.2})", estimate.value, estimate.low(), estimate.high())
}

pub(super) fn time(estimate: Estimate) -> String {
    duration(estimate.value)
        + &estimate.margin.map(|margin| format!(" ± {}", duration(margin))).unwrap_or_default()
}

pub(super) fn verdict(panel: &Panel, scale: &Scale) -> Vec<String> {
    let first = &panel.series[0];
    let design = first.cells[0].summary.design;
    if design.parallel {
        return vec!["No verdict on speed: the trials ran in parallel.".into()];
    }
    let contender = |series| -> Contender {
        let Series { name, cells, .. }: &Series = series;
        Contender { name, times: cells.iter().map(|cell| cell.summary.unbiased_time()).collect() }
    };
    let contenders: Vec<_> =
        panel.series.iter().filter(|series| !series.lossy).map(contender).collect();
    let labels: Vec<_> = first.cells.iter().map(|cell| cell.label.as_str()).collect();
    let key = scale.axis.map(|axis| axis.key.as_str());

    let mut sentences = Vec::new();
    if contenders.len() > 1 && design.trials == 1 {
        sentences.push("One trial gives no confidence interval, so the algorithms cannot be ranked. Use --trials 5 or more.".into());
    } else if contenders.len() > 1 {
        sentences.extend(leaders(&contenders, key, &labels));
        sentences.extend(
            key.filter(|_| scale.amounts.is_some())
                .into_iter()
                .flat_map(|key| crossovers(&contenders, key, &labels)),
        );
    }
    for series in &panel.series {
        let growth = scale.amounts.as_ref().and_then(|_| Growth::of(series).exponent);
        let last =
            series.cells.iter().rev().find_map(|cell| Some((cell, cell.summary.unbiased_time()?)));
        let Some((cell, last)) = last else {
            sentences.push(format!("{} has no point at which every trial finished.", series.name));
            continue;
        };
        let place = key.map(|key| format!(" at {key} = {}", cell.label)).unwrap_or_default();
        let trend = growth.map(|exponent| match exponent.low() <= 0.0 && exponent.high() >= 0.0 {
            true => {
                format!(
                    ", and the fit is too uncertain to show a trend: the exponent is {}",
                    with_interval(exponent)
                )
            }
            false => {
                format!(", and scales as {} to the power {}", scale.label, with_interval(exponent))
            }
        });
        sentences.push(format!(
            "{} takes {}{place}{}.",
            series.name,
            time(last),
            trend.unwrap_or_default()
        ));
    }
    if panel.series.len() > 1 {
        let lossy = panel.series.iter().filter(|series| series.lossy);
        sentences.extend(lossy.map(|series| {
            format!("{} is not ranked, because it has false negatives.", series.name)
        }));
        sentences.extend(agreement(panel));
    }
    sentences
}

/// Who is fastest, or tied for it, over each range of x.
fn leaders(contenders: &[Contender], key: Option<&str>, labels: &[&str]) -> Vec<String> {
    let standing = |at: usize| {
        let timed: Vec<_> = contenders
            .iter()
            .filter_map(|contender| Some((contender.name, contender.times[at]?)))
            .collect();
        let best =
            timed.iter().map(|contender| contender.1).min_by(|a, b| a.value.total_cmp(&b.value));
        let (behind, front): (Vec<_>, Vec<_>) = timed
            .into_iter()
            .partition(|contender| best.is_some_and(|best| best.clearly_below(contender.1)));
        let lead = behind
            .iter()
            .filter_map(|contender| Some(contender.1.value / best?.value))
            .min_by(f64::total_cmp);
        (at, front.iter().map(|contender| contender.0.to_owned()).collect::<Vec<_>>(), lead)
    };
    let standings: Vec<_> = (0..labels.len()).map(standing).collect();
    let runs = standings.chunk_by(|a, b| a.1 == b.1 && a.2.is_some() == b.2.is_some());
    let sentence = |run: &[(usize, Vec<String>, Option<f64>)]| {
        let ((from, front, _), (to, _, lead)) = (&run[0], &run[run.len() - 1]);
        let there = if from == to { String::new() } else { format!(" at {}", labels[*to]) };
        let outcome = match (&front[..], lead) {
            ([], _) => "there is no result".into(),
            ([only], None) => format!("only {only} has a result"),
            ([only], Some(lead)) => {
                format!("{only} is fastest, {}× the speed of the next{there}", rounded(*lead))
            }
            (_, None) => format!("{} are tied", listed(front)),
            (_, Some(_)) => format!("{} are tied for fastest", listed(front)),
        };
        match key {
            None => format!("On this scene {outcome}."),
            Some(key) if from == to => format!("At {key} = {}, {outcome}.", labels[*from]),
            Some(key) => format!("From {key} = {} to {}, {outcome}.", labels[*from], labels[*to]),
        }
    };
    runs.map(sentence).collect()
}

/// Where one algorithm goes from clearly behind another to clearly ahead.
fn crossovers(contenders: &[Contender], key: &str, labels: &[&str]) -> Vec<String> {
    let mut sentences = Vec::new();
    for (index, a) in contenders.iter().enumerate() {
        for b in &contenders[..index] {
            let a_leads = |at: usize| {
                let (a, b) = a.times[at].zip(b.times[at])?;
                (a.clearly_below(b) || b.clearly_below(a))
                    .then_some((labels[at], a.value < b.value))
            };
            let clear: Vec<_> = (0..labels.len()).filter_map(a_leads).collect();
            for change in clear.windows(2).filter(|pair| pair[0].1 != pair[1].1) {
                let (winner, loser) = if change[1].1 { (a.name, b.name) } else { (b.name, a.name) };
                sentences.push(format!(
                    "{winner} overtakes {loser} between {key} = {} and {}.",
                    change[0].0, change[1].0
                ));
            }
        }
    }
    sentences
}

/// Whether the ranked algorithms did the same work, by their state hashes.
fn agreement(panel: &Panel) -> Option<String> {
    let mut ranked = panel.series.iter().filter(|series| !series.lossy);
    let (first, mut same) = (ranked.next()?, None);
    for (ours, theirs) in ranked.flat_map(|series| first.cells.iter().zip(&series.cells)) {
        for (a, b) in ours
            .summary
            .trials
            .iter()
            .zip(theirs.summary.trials)
            .filter(|(a, b)| a.number == b.number)
        {
            if let Some((a, b)) = a.measurement().zip(b.measurement()) {
                same = Some(same.unwrap_or(true) && a.state_hash == b.state_hash);
            }
        }
    }
    same.map(|same| match same {
        true => "In every trial the ranked algorithms ended with the same state hash.".into(),
        false => "The ranked algorithms ended in different states, so their workloads were similar but not identical.".into(),
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn overlapping_intervals_are_a_tie_and_a_clear_change_of_lead_is_an_overtaking() {
        let contender = |name, times: [f64; 6]| Contender {
            name,
            times: times
                .map(|value| (value > 0.0).then_some(Estimate { value, margin: Some(0.5) }))
                .into(),
        };
        let contenders = [
            contender("a", [1.0, 2.0, 5.0, 6.0, 16.0, 0.0]),
            contender("b", [4.0, 4.0, 5.9, 5.1, 8.0, 9.0]),
        ];
        let labels = ["1", "2", "3", "4", "5", "6"];
        let expected = [
            "From n = 1 to 2, a is fastest, 2.00× the speed of the next at 2.",
            "From n = 3 to 4, a and b are tied.",
            "At n = 5, b is fastest, 2.00× the speed of the next.",
            "At n = 6, only b has a result.",
        ];
        assert_eq!(leaders(&contenders, Some("n"), &labels), expected);
        assert_eq!(crossovers(&contenders, "n", &labels), ["b overtakes a between n = 2 and 5."]);
    }
}
