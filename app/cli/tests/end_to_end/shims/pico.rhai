// Injects once pico.c has come to rest.
const SQUARE = "get and channel == fifo.1-to-0 and payload == ";

wait_for(SQUARE + 361, seconds(5));
assert(channels().some(|it| it.name.starts_with("queue@")), "a queue needs no name");
inject("jobs", #{ number: 30, core: 0 });
wait_for(SQUARE + 900, seconds(5));
inject("fifo.1-to-0", "hex:05000000");
wait_for(SQUARE + "5 and injected", seconds(5));
while !channels().some(|it| it.name == "backlog") {
    sleep(ms(10));
}
