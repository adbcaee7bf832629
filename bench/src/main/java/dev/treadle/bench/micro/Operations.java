package dev.treadle.bench.micro;

import static dev.treadle.Go.go;

import dev.treadle.Channel;
import dev.treadle.Scheduler;
import dev.treadle.Select;
import dev.treadle.sync.WaitGroup;
import java.util.concurrent.TimeUnit;
import org.openjdk.jmh.annotations.Benchmark;
import org.openjdk.jmh.annotations.BenchmarkMode;
import org.openjdk.jmh.annotations.Fork;
import org.openjdk.jmh.annotations.Measurement;
import org.openjdk.jmh.annotations.Mode;
import org.openjdk.jmh.annotations.OperationsPerInvocation;
import org.openjdk.jmh.annotations.OutputTimeUnit;
import org.openjdk.jmh.annotations.Scope;
import org.openjdk.jmh.annotations.State;
import org.openjdk.jmh.annotations.TearDown;
import org.openjdk.jmh.annotations.Warmup;

/** Single operations on one P, for tuning with JMH's profilers: {@code treadle bench micro -prof gc}. */
@State(Scope.Benchmark)
@BenchmarkMode(Mode.AverageTime)
@OutputTimeUnit(TimeUnit.NANOSECONDS)
@OperationsPerInvocation(Operations.BATCH)
@Warmup(iterations = 3, time = 1)
@Measurement(iterations = 3, time = 1)
@Fork(1)
public class Operations {
    static final int BATCH = 100_000;
    private static final String VALUE = "value";

    private final Scheduler scheduler = Scheduler.builder().maxProcs(1).build();

    @TearDown
    public void close() {
        scheduler.close();
    }

    @Benchmark
    public void handOff() {
        Channel<String> channel = Channel.unbuffered();
        scheduler.run(() -> {
            go(() -> channel.forEach(channel::send));
            for (int i = 0; i < BATCH / 2; i++) {
                channel.send(VALUE);
                var _ = channel.receive();
            }
            channel.close();
        });
    }

    @Benchmark
    public void sendAndReceive() {
        Channel<String> channel = Channel.buffered(1);
        repeat(() -> {
            channel.send(VALUE);
            var _ = channel.receive();
        });
    }

    @Benchmark
    public void readySelectOfFour() {
        Channel<String> ready = Channel.buffered(1);
        Channel<String> idle = Channel.unbuffered();
        repeat(() -> {
            ready.send(VALUE);
            String _ = Select.select(
                    idle.onReceive(value -> value),
                    idle.onReceive(value -> value),
                    ready.onReceive(value -> value),
                    idle.onReceive(value -> value));
        });
    }

    @Benchmark
    public void spawn() {
        scheduler.run(() -> {
            var group = new WaitGroup();
            for (int batch = 0; batch < BATCH / 100; batch++) {
                group.add(100);
                for (int i = 0; i < 100; i++) go(group::done);
                group.await();
            }
        });
    }

    private void repeat(Runnable operation) {
        scheduler.run(() -> {
            for (int i = 0; i < BATCH; i++) operation.run();
        });
    }
}
