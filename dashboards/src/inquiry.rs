//! Questions to the history, which drawing asks and other threads answer.

use std::any::Any;
use std::cell::RefCell;
use std::rc::Rc;
use std::sync::atomic::{AtomicU64, Ordering};
use std::sync::{Arc, Mutex, PoisonError};

use ipcscope_history::{Cancel, Error, History};
use ratatui::buffer::Buffer;
use ratatui::layout::Rect;
use ratatui::widgets::Widget;

use crate::Dashboard;

/// Something that takes the history, and so time, to work out. An equal one has the same answer.
pub(crate) trait Question: Clone + PartialEq + Send + 'static {
    type Answer: Send + 'static;

    /// Runs on a thread of its own.
    fn answer(&self, history: &History, errand: &Errand) -> Result<Self::Answer, Error>;

    /// Whether to cancel `running` for this. If not, that ends first, so that answers still come
    /// while the question changes with every frame.
    fn outdates(&self, _running: &Self) -> bool {
        false
    }
}

/// What is known so far.
pub(crate) struct Reply<Q: Question> {
    /// While it is pending, this is to an earlier question.
    pub answer: Option<Rc<Q::Answer>>,
    pub is_pending: bool,
    /// From 0 to 1.
    pub progress: f64,
}

/// How a running question hears that it is no longer wanted, and tells how far it has got.
#[derive(Clone, Default)]
pub(crate) struct Errand {
    cancel: Cancel,
    progress: Arc<AtomicU64>,
}

impl Errand {
    pub fn cancel(&self) -> &Cancel {
        &self.cancel
    }

    pub fn report(&self, share: f64) {
        self.progress.store(share.clamp(0.0, 1.0).to_bits(), Ordering::Relaxed);
    }
}

/// The answering of one question, for any thread to run.
pub(crate) type Job = Box<dyn FnOnce() + Send>;

type Outcome<Q> = Arc<Mutex<Option<Result<<Q as Question>::Answer, Error>>>>;

/// One asker's newest question, and its newest answer.
pub(crate) struct Inquiry<Q: Question> {
    wanted: Option<Q>,
    running: Option<(Q, Errand, Outcome<Q>)>,
    /// The last to have ended, with an answer or an error.
    ended: Option<Q>,
}

impl<Q: Question> Default for Inquiry<Q> {
    fn default() -> Self {
        Self { wanted: None, running: None, ended: None }
    }
}

impl<Q: Question> Drop for Inquiry<Q> {
    fn drop(&mut self) {
        self.withdraw();
    }
}

impl<Q: Question> Inquiry<Q> {
    pub fn ask(&mut self, question: Q) {
        if self.running.as_ref().is_some_and(|(it, ..)| *it != question && question.outdates(it)) {
            self.withdraw();
        }
        self.wanted = Some(question);
    }

    /// The same, even if it was the last to be answered.
    pub fn ask_afresh(&mut self, question: Q) {
        self.ended = None;
        self.ask(question);
    }

    pub fn withdraw(&mut self) {
        self.wanted = None;
        self.running.take().into_iter().for_each(|(_, errand, _)| errand.cancel.set());
    }

    /// Withdraws it, and lets the same question be answered afresh.
    pub fn forget(&mut self) {
        self.withdraw();
        self.ended = None;
    }

    pub fn is_pending(&self) -> bool {
        self.running.is_some() || self.wanted.is_some() && self.wanted != self.ended
    }

    pub fn progress(&self) -> f64 {
        let bits = |(_, errand, _): &(Q, Errand, _)| errand.progress.load(Ordering::Relaxed);
        self.running.as_ref().map_or(0.0, |running| f64::from_bits(bits(running)))
    }

    pub fn job(&mut self, history: &History) -> Option<Job> {
        let question =
            self.wanted.clone().filter(|_| self.is_pending() && self.running.is_none())?;
        let (errand, outcome, history) =
            (Errand::default(), Outcome::<Q>::default(), history.clone());
        self.running = Some((question.clone(), errand.clone(), outcome.clone()));
        Some(Box::new(move || {
            let answer = question.answer(&history, &errand);
            *outcome.lock().unwrap_or_else(PoisonError::into_inner) = Some(answer);
        }))
    }

    /// The question that has just ended, and how.
    pub fn collect(&mut self) -> Option<(Q, Result<Q::Answer, Error>)> {
        let outcome = self.running.as_ref()?.2.lock().ok()?.take()?;
        self.ended = self.running.take().map(|(question, ..)| question);
        Some((self.ended.clone()?, outcome))
    }
}

/// A panel's inquiry, which keeps its answer.
struct Consultation<Q: Question> {
    inquiry: Inquiry<Q>,
    answer: Option<Rc<Q::Answer>>,
}

/// One of those, whatever its question.
trait Case: Any {
    fn job(&mut self, history: &History) -> Option<Job>;
    fn collect(&mut self) -> Option<Result<(), Error>>;
    fn is_pending(&self) -> bool;
    fn withdraw(&mut self);
    fn forget(&mut self);
}

impl<Q: Question> Case for Consultation<Q> {
    fn job(&mut self, history: &History) -> Option<Job> {
        self.inquiry.job(history)
    }

    fn collect(&mut self) -> Option<Result<(), Error>> {
        self.answer = match self.inquiry.collect()?.1 {
            Ok(answer) => Some(Rc::new(answer)),
            Err(error) => {
                self.answer = None;
                return Some(Err(error));
            }
        };
        Some(Ok(()))
    }

    fn is_pending(&self) -> bool {
        self.inquiry.is_pending()
    }

    fn withdraw(&mut self) {
        self.inquiry.withdraw();
    }

    fn forget(&mut self) {
        self.inquiry.forget();
    }
}

/// What panels have asked, each with whether the frame that is being drawn has asked it.
#[derive(Default)]
pub(crate) struct Cases(RefCell<Vec<(Box<dyn Case>, bool)>>);

impl Cases {
    /// Follows each frame. What it did not ask is no longer wanted.
    pub fn end_frame(&self) {
        for (case, is_asked) in &mut *self.0.borrow_mut() {
            if !std::mem::take(is_asked) {
                case.withdraw();
            }
        }
    }

    fn jobs(&self, history: &History) -> Vec<Job> {
        self.0.borrow_mut().iter_mut().filter_map(|(case, _)| case.job(history)).collect()
    }

    fn collect(&self) -> Vec<Result<(), Error>> {
        self.0.borrow_mut().iter_mut().filter_map(|(case, _)| case.collect()).collect()
    }

    pub fn forget(&mut self) {
        self.0.get_mut().iter_mut().for_each(|(case, _)| case.forget());
    }
}

fn of<Q: Question>(case: &mut Box<dyn Case>) -> Option<&mut Consultation<Q>> {
    (&mut **case as &mut dyn Any).downcast_mut()
}

impl Dashboard {
    /// Notes a panel's question. Panels that ask the same sort are told apart by their order.
    pub(crate) fn consult<Q: Question>(&self, question: Q) -> Reply<Q> {
        let mut cases = self.cases.0.borrow_mut();
        let place = cases.iter_mut().position(|(case, is_asked)| {
            of::<Q>(case)
                .is_some_and(|it| !*is_asked || it.inquiry.wanted.as_ref() == Some(&question))
        });
        let place = place.unwrap_or_else(|| {
            let case = Consultation::<Q> { inquiry: Inquiry::default(), answer: None };
            cases.push((Box::new(case), true));
            cases.len() - 1
        });
        cases[place].1 = true;
        let Consultation { inquiry, answer } = of(&mut cases[place].0).expect("it is of this sort");
        inquiry.ask(question);
        Reply {
            answer: answer.clone(),
            is_pending: inquiry.is_pending(),
            progress: inquiry.progress(),
        }
    }

    /// The answer that is on the screen.
    pub(crate) fn answered<Q: Question>(&self) -> Option<Rc<Q::Answer>> {
        let mut cases = self.cases.0.borrow_mut();
        cases.iter_mut().find_map(|(case, _)| of::<Q>(case)?.answer.clone())
    }

    /// The work that has been asked for, and has not begun.
    pub(crate) fn jobs(&mut self) -> Vec<Job> {
        let Some(history) = self.latest.history.clone() else { return Vec::new() };
        let mut jobs = self.travel_jobs(&history);
        jobs.extend(self.cases.jobs(&history));
        jobs
    }

    /// Takes in the answers that have come, and says whether any have.
    pub(crate) fn collect(&mut self) -> bool {
        let outcomes = self.cases.collect();
        let has_news = self.collect_travel() || !outcomes.is_empty();
        for error in outcomes.into_iter().filter_map(Result::err) {
            // A panel says for itself that it has nothing to show.
            if let Error::Io(_) = error {
                self.complain(error.to_string());
            }
        }
        has_news
    }

    /// Whether an answer is still to come.
    pub(crate) fn is_waiting(&self) -> bool {
        let is_asked = || self.cases.0.borrow().iter().any(|(case, _)| case.is_pending());
        self.latest.history.is_some() && (self.is_travelling() || is_asked())
    }

    /// Answers on this thread all that keys have asked of the history.
    pub fn work(&mut self) {
        loop {
            self.jobs().into_iter().for_each(|job| job());
            if !self.collect() {
                return;
            }
        }
    }

    /// The screen, once this thread has answered all that its panels ask of the history.
    pub fn settle(&self, area: Rect) -> Buffer {
        loop {
            let mut buffer = Buffer::empty(area);
            self.render(area, &mut buffer);
            self.cases.end_frame();
            let jobs = self.latest.history.iter().flat_map(|history| self.cases.jobs(history));
            jobs.for_each(|job| job());
            if self.cases.collect().is_empty() {
                return buffer;
            }
        }
    }
}
