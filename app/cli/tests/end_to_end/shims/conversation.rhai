// Injects once conversation.c has come to rest.
fn refusal(name, value) {
    try { inject(name, value); } catch (why) { return why; }
    "none"
}

wait_for("refuse and channel == sink.h2r", seconds(5));
inject("square.r2h", "hex:07000000");
wait_for("get and injected and channel == square.r2h", seconds(5));
inject("status.r2h", #{ squared: 9 });
assert_eq(wait_for("get and injected and channel == status.r2h", seconds(5)).payload.squared, 9);
assert(refusal("sink.h2r", "hex:00").contains("full"), "a full ring refuses");
