// A quarter of all events reach the script.
for e in events("get") {
    assert(e.latency < seconds(1), "on time");
}
