package dev.treadle.bench.peer;

import static dev.treadle.Go.go;

import dev.treadle.Channel;
import dev.treadle.Go;
import dev.treadle.SchedulingGroup;
import dev.treadle.Select;
import dev.treadle.sync.Mutex;
import dev.treadle.sync.WaitGroup;
import java.io.IOException;
import java.time.Duration;
import java.util.List;
import java.util.concurrent.atomic.AtomicLong;

/** The workloads on Treadle's API. */
final class TreadlePeer extends JvmPeer {
    private final Channel<Integer> gate = Channel.unbuffered();
    private final WaitGroup parked = new WaitGroup();

    static void main() throws Exception {
        var peer = new TreadlePeer();
        while (true) {
            String line = Go.blocking(() -> IO.readln());
            if (line == null) return;
            Go.run(() -> peer.answer(line));
        }
    }

    @Override
    void start(Job job) {
        go(job::run);
    }

    @Override
    void sleep(Duration duration) {
        Go.sleep(duration);
    }

    @Override
    List<Long> step(String name, int size) throws Exception {
        if (name.equals("fairness")) return onPlatformThread(() -> new Fairness().measure(size));
        if (name.equals("counters")) return Counters.read(size);
        if (name.startsWith("dispatch-")) return onPlatformThread(() -> List.of(new Dispatch().step(name, size)));
        if (name.equals("groups-serve")) return List.of((long) serveInGroup());
        if (name.startsWith("groups-")) return onPlatformThread(() -> GroupSteps.measure(name, size));
        if (name.startsWith("wait-") || name.startsWith("hogged-")) return List.of(LockWaits.measure(name, size));
        return super.step(name, size);
    }

    @Override
    long ownStep(String name, int size) {
        return switch (name) {
            case "pingpong" -> pingpong(size);
            case "spsc" -> pairs(1, size);
            case "mpmc" -> pairs(4, size);
            case "select4" -> select4(size);
            case "spawn" -> spawn(size);
            case "skynet" -> skynet(size);
            case "mutex" -> mutex(size);
            case "timers" -> timers(size);
            case "park" -> park(size);
            case "release" -> release();
            case "rwmutex" -> ToolboxSteps.rwmutex(size);
            case "pool" -> ToolboxSteps.pool(size);
            case "context" -> ToolboxSteps.contexts(size);
            default -> LimitSteps.step(name, size);
        };
    }

    private int serveInGroup() throws IOException {
        SchedulingGroup group = SchedulingGroup.named("hello");
        return HelloServer.start(this, out -> {
            try (var _ = group.enter()) {
                out.write(HelloServer.RESPONSE);
            }
        });
    }

    private static long pingpong(int handOffs) {
        Channel<Integer> ping = Channel.unbuffered();
        Channel<Integer> pong = Channel.unbuffered();
        go(() -> {
            for (int value : ping) pong.send(value + 1);
        });
        int value = 0;
        for (int i = 0; i < handOffs / 2; i++) {
            ping.send(value + 1);
            value = pong.receive();
        }
        ping.close();
        return value;
    }

    private static void sendAll(Channel<Integer> channel, int count) {
        for (int i = 0; i < count; i++) channel.send(i);
    }

    private static long pairs(int count, int items) {
        Channel<Integer> channel = Channel.buffered(128);
        Channel<Long> sums = Channel.buffered(count);
        for (int pair = 0; pair < count; pair++) {
            go(() -> sendAll(channel, items / count));
            go(() -> sums.send(sum(channel, items / count)));
        }
        return sum(sums, count);
    }

    private static long sum(Channel<? extends Number> channel, int count) {
        long sum = 0;
        for (int i = 0; i < count; i++) sum += channel.receive().longValue();
        return sum;
    }

    private static long select4(int items) {
        Channel<Integer> first = sender(items / 4);
        Channel<Integer> second = sender(items / 4);
        Channel<Integer> third = sender(items / 4);
        Channel<Integer> fourth = sender(items / 4);
        long sum = 0;
        for (int i = 0; i < items; i++) {
            int received = Select.select(
                    first.onReceive(value -> value),
                    second.onReceive(value -> value),
                    third.onReceive(value -> value),
                    fourth.onReceive(value -> value));
            sum += received;
        }
        return sum;
    }

    private static Channel<Integer> sender(int count) {
        Channel<Integer> channel = Channel.unbuffered();
        go(() -> sendAll(channel, count));
        return channel;
    }

    private static long spawn(int goroutines) {
        int finished = 0;
        for (; finished < goroutines; finished += 1000) {
            var group = new WaitGroup();
            group.add(1000);
            for (int i = 0; i < 1000; i++) go(group::done);
            group.await();
        }
        return finished;
    }

    private static long skynet(int leaves) {
        Channel<Long> result = Channel.buffered(1);
        go(() -> skynetNode(result, 0, leaves));
        return result.receive();
    }

    private static void skynetNode(Channel<Long> parent, long first, int leaves) {
        if (leaves == 1) {
            parent.send(first);
            return;
        }
        Channel<Long> children = Channel.buffered(10);
        for (long i = 0; i < 10; i++) {
            long childFirst = first + i * (leaves / 10);
            go(() -> skynetNode(children, childFirst, leaves / 10));
        }
        parent.send(sum(children, 10));
    }

    private static long mutex(int increments) {
        var mutex = new Mutex();
        var group = new WaitGroup();
        long[] counter = {0};
        for (int worker = 0; worker < 8; worker++) {
            group.go(() -> {
                for (int i = 0; i < increments / 8; i++) {
                    mutex.lock();
                    try {
                        counter[0]++;
                    } finally {
                        mutex.unlock();
                    }
                }
            });
        }
        group.await();
        return counter[0];
    }

    private long timers(int sleepers) {
        var rested = new AtomicLong();
        var group = new WaitGroup();
        for (int i = 0; i < sleepers; i++) {
            int id = i;
            group.go(() -> {
                if (sleepTenTimes(id)) rested.incrementAndGet();
            });
        }
        group.await();
        return rested.get();
    }

    private long park(int goroutines) {
        var started = new WaitGroup();
        started.add(goroutines);
        parked.add(goroutines);
        for (int i = 0; i < goroutines; i++) {
            go(() -> {
                started.done();
                if (gate.receiveOrNull() == null) woken.incrementAndGet();
                parked.done();
            });
        }
        started.await();
        return woken.get();
    }

    private long release() {
        gate.close();
        parked.await();
        return woken.get();
    }
}
