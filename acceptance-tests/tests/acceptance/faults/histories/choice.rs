//! The steps that a seed stands for: an opening that leaves something to lose, then a few rounds of trouble and a run.

use fastrand::Rng;

use super::settings::Edit;
use super::step::{Command, Meddling, Mishap, Portion, Step, Who};

pub fn steps(seed: u64) -> Vec<Step> {
    let mut author = Author { random: Rng::with_seed(seed), steps: Vec::new(), has_run: Vec::new(), has_backup: false };
    author.configure();
    author.open();
    for _ in 0..author.pick(&[(3, 2), (2, 3)]) {
        author.round();
    }
    author.steps
}

struct Author {
    random: Rng,
    steps: Vec<Step>,
    /// The workspaces that may have something in their state.
    has_run: Vec<Who>,
    has_backup: bool,
}

impl Author {
    /// Picks one of `options`, each as often as its weight says.
    fn pick<T: Copy>(&mut self, options: &[(usize, T)]) -> T {
        let lots = options.iter().flat_map(|&(weight, option)| std::iter::repeat_n(option, weight));
        self.random.choice(Vec::from_iter(lots)).expect("some option has a weight")
    }

    fn chance(&mut self, percent: u8) -> bool {
        self.random.u8(..100) < percent
    }

    fn configure(&mut self) {
        self.steps.push(Step::Edit(Who::B, Edit::PullSecret));
        let has_address_pool = self.chance(12);
        for who in Who::BOTH {
            for (percent, edit) in [
                (60, Edit::GpuPool),
                (15, Edit::DbPool),
                (40, Edit::AllowReplace),
                (25, Edit::DeletionProtection),
                (20, Edit::CreateBeforeDestroy),
                (12, Edit::DependentCreatesBeforeDestroy),
                (20, Edit::AllowClusterChange),
                (if has_address_pool { 100 } else { 0 }, Edit::AddressPool),
                (if has_address_pool { 30 } else { 0 }, Edit::ForceDestroy),
            ] {
                if self.chance(percent) {
                    self.steps.push(Step::Edit(who, edit));
                }
            }
        }
        if has_address_pool {
            self.meddle(Meddling::UseAddress);
        }
    }

    fn open(&mut self) {
        if self.chance(10) {
            self.meddle(Meddling::MakeNamesake);
            if self.chance(70) {
                self.import(Who::A);
            }
        } else {
            let mishap = self.mishap(8, 7);
            self.steps.extend([Step::Plan(Who::A, Command::Apply), Step::Apply(Who::A, mishap)]);
            self.has_run.push(Who::A);
        }
    }

    fn mishap(&mut self, weight_of_none: usize, weight_of_timeout: usize) -> Mishap {
        let writes = self.random.usize(..6);
        self.pick(&[
            (weight_of_none, Mishap::None),
            (weight_of_timeout, Mishap::Timeout),
            (1, Mishap::KilledWhileWaiting),
            (2, Mishap::Killed(writes)),
            (1, Mishap::Interrupted(writes)),
            (1, Mishap::Denied(writes)),
        ])
    }

    fn round(&mut self) {
        let who = self.pick(&[(7, Who::A), (3, Who::B)]);
        for _ in 0..self.pick(&[(1, 0), (4, 1), (3, 2)]) {
            self.trouble(who);
        }
        self.plan(who);
        // A saved plan may be stale by the time that it is applied.
        match self.random.u8(..100) {
            0..5 => self.steps.push(Step::Edit(who, Edit::PullSecret)),
            5..10 => self.outside_trouble(),
            10..16 => {
                self.plan(who.other());
                self.apply(who.other());
            }
            _ => {}
        }
        self.apply(who);
    }

    fn plan(&mut self, who: Who) {
        let with_state = usize::from(self.has_run.contains(&who));
        let command = self.pick(&[
            (11, Command::Apply),
            (with_state, Command::ApplyWithoutRefresh),
            (2 * with_state, Command::Replace),
            (with_state, Command::RefreshOnly),
            (5 * with_state, Command::Destroy),
        ]);
        self.steps.push(Step::Plan(who, command));
    }

    fn apply(&mut self, who: Who) {
        let mishap = self.mishap(16, 2);
        self.steps.push(Step::Apply(who, mishap));
        self.has_run.push(who);
    }

    fn import(&mut self, who: Who) {
        self.steps.push(Step::Import(who));
        self.has_run.push(who);
    }

    fn trouble(&mut self, who: Who) {
        let runs = self.has_run.iter().filter(|it| **it == who).count();
        match self.random.u8(..100) {
            0..32 => self.outside_trouble(),
            32..56 if runs == 0 => self.import(who),
            32..42 => self.steps.push(Step::ToggleTaint(who)),
            42..62 if runs > 1 => self.steps.push(Step::Revert(who, self.random.usize(1..runs))),
            _ => self.edit(who),
        }
    }

    fn edit(&mut self, who: Who) {
        let has_address_pool = self.steps.iter().any(|step| matches!(step, Step::Edit(_, Edit::AddressPool)));
        let edit = self.pick(&[
            (6, Edit::Rename),
            (2, Edit::Fips),
            (1, Edit::Label),
            (3, Edit::PullSecret),
            (4, Edit::GpuPool),
            (1, Edit::DbPool),
            (1, Edit::CreateBeforeDestroy),
            (2, Edit::AllowReplace),
            (2, Edit::DeletionProtection),
            (1, Edit::AllowClusterChange),
            (6 * usize::from(has_address_pool), Edit::AddressPool),
            (2 * usize::from(has_address_pool), Edit::ForceDestroy),
        ]);
        self.steps.push(Step::Edit(who, edit));
    }

    fn outside_trouble(&mut self) {
        let restore = Meddling::Restore;
        if self.has_backup && self.chance(75) {
            let meddling =
                self.pick(&[(5, restore(Portion::Whole)), (1, Meddling::MakeNamesake), (1, restore(Portion::Secrets))]);
            return self.meddle(meddling);
        }
        let meddling = self.pick(&[
            (4, Meddling::Lose(Portion::ClusterAndPools)),
            (4, Meddling::Lose(Portion::Whole)),
            (2, Meddling::ChangeHub),
            (2, Meddling::AddPool),
            (2, Meddling::SharePullSecret),
            (1, Meddling::MakeNamesake),
        ]);
        self.meddle(meddling);
        let empties = matches!(meddling, Meddling::Lose(Portion::Whole) | Meddling::ChangeHub);
        self.has_backup |= empties || matches!(meddling, Meddling::Lose(_));
        if empties && self.chance(85) {
            let sequel = self.pick(&[
                (2, restore(Portion::Whole)),
                (2, restore(Portion::Secrets)),
                (2, restore(Portion::ClusterAndPools)),
                (2, Meddling::MakeNamesake),
            ]);
            self.meddle(sequel);
        }
    }

    fn meddle(&mut self, meddling: Meddling) {
        self.steps.push(Step::Outsider(meddling));
    }
}
