//! The traced queue does just what the original does.

/// The result of each step of a long run at random, on the whole queue and on its ends.
macro_rules! transcript {
    ($spsc:path) => {{
        use $spsc as spsc;
        let (mut queue, mut random) = (spsc::Queue::<String, 4>::new(), 1_u32);
        Vec::from_iter((0..5000).map(|number| {
            random = random.wrapping_mul(1_664_525).wrapping_add(1_013_904_223);
            let (view, item): (&mut spsc::QueueView<_>, _) = (&mut queue, number.to_string());
            let result = match (random >> 16) % 6 {
                0 => format!("{:?}", view.enqueue(item)),
                1 => format!("{:?}", view.split().0.enqueue(item)),
                2 => format!("{:?}", view.dequeue()),
                3 => format!("{:?}", view.split().1.dequeue()),
                4 => format!("{:?}", view.iter_mut().next_back().map(|item| item.push('!'))),
                _ => format!("{:?}", (queue.clone().dequeue(), queue.clone() == queue)),
            };
            let whole = format!("{queue:?} {:?} {}", queue.peek(), queue.is_full());
            let (tx, rx) = queue.split_const();
            let sizes = (tx.len(), tx.ready(), tx.capacity(), rx.len(), rx.ready(), rx.is_empty());
            (result, whole, sizes, rx.peek().cloned())
        }))
    }};
}

#[test]
fn results_match_the_original() {
    let steps = transcript!(ipcscope_heapless::spsc).into_iter().zip(transcript!(heapless::spsc));
    for (step, (traced, original)) in steps.enumerate() {
        assert_eq!(traced, original, "at step {step}");
    }
}
