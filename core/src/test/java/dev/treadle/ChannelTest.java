package dev.treadle;

import static dev.treadle.Go.go;
import static dev.treadle.testing.Await.parked;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;

import dev.treadle.testing.ConcurrentTest;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.Random;
import java.util.concurrent.CancellationException;
import java.util.concurrent.ThreadFactory;
import java.util.concurrent.atomic.AtomicInteger;
import java.util.concurrent.atomic.AtomicIntegerArray;
import java.util.concurrent.atomic.AtomicReference;
import java.util.concurrent.locks.LockSupport;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

@ConcurrentTest
class ChannelTest {
    @Test
    void c1ValuesSendersAndReceiversAreServedInOrder() {
        Channel<Integer> channel = Channel.buffered(2);
        channel.send(1);
        channel.send(2);
        IntStream.of(3, 4, 5).forEach(value -> parked(go(() -> channel.send(value))));
        assertThat(Stream.generate(channel::receive).limit(5)).containsExactly(1, 2, 3, 4, 5);

        var got = new AtomicIntegerArray(3);
        var receivers = IntStream.range(0, 3)
                .mapToObj(place -> parked(go(() -> got.set(place, channel.receive()))))
                .toList();
        IntStream.of(7, 8, 9).forEach(channel::send);
        assertThat(channel.size()).isZero();
        receivers.forEach(Goroutine::join);
        assertThat(got).containsExactly(new int[] {7, 8, 9});
    }

    @Test
    void c1AnUnbufferedOperationNeedsAPartner() {
        Channel<String> channel = Channel.unbuffered();
        assertThat(channel.trySend("a")).isFalse();
        assertThat(channel.trySend("a", Duration.ofMillis(1))).isFalse();
        assertThat(channel.tryReceive(Duration.ofMillis(1))).isInstanceOf(Received.Empty.class);
        parked(go(() -> channel.send("b")));
        assertThat(channel.tryReceive()).isEqualTo(new Received.Value<>("b"));
    }

    @Test
    void c2AReceiveFromAFullBufferAdmitsTheFirstSender() {
        Channel<String> channel = Channel.buffered(1);
        channel.send("buffered");
        parked(go(() -> channel.send("waiting")));
        assertThat(channel.receive()).isEqualTo("buffered");
        assertThat(channel.trySend("late")).isFalse();
        assertThat(channel.receive()).isEqualTo("waiting");
    }

    @Test
    void c3AfterACloseTheBufferDrainsAndAllWaitersWake() {
        Channel<String> full = Channel.buffered(1);
        full.send("kept");
        var failure = new AtomicReference<Throwable>();
        Goroutine sender = parked(go(() -> failure.set(catchThrowable(() -> full.send("refused")))));
        full.close();
        sender.join();
        assertThat(failure.get()).hasMessage("send on closed channel");
        assertThat(((ChannelClosedException) failure.get()).channel()).isSameAs(full);
        assertThat(full.receive()).isEqualTo("kept");
        assertThat(full.tryReceive()).isInstanceOf(Received.Closed.class);
        assertThatThrownBy(full::receive).isInstanceOf(ChannelClosedException.class);

        Channel<String> empty = Channel.unbuffered();
        var receivers = Stream.generate(
                        () -> parked(go(() -> assertThat(empty.receiveOrNull()).isNull())))
                .limit(10)
                .toList();
        empty.close();
        receivers.forEach(Goroutine::join);
    }

    @Test
    void c5MisuseHasGosMessages() {
        Channel<String> channel = Channel.unbuffered();
        assertThatThrownBy(() -> channel.send(null)).isInstanceOf(NullPointerException.class);
        channel.close();
        assertThatThrownBy(channel::close).hasMessage("close of closed channel");
        assertThat(channel.tryClose()).isFalse();
        assertThatThrownBy(() -> channel.trySend("a")).hasMessage("send on closed channel");
        assertThatThrownBy(() -> Channel.buffered(-1)).hasMessageStartingWith("makechan: size out of range");
        assertThatThrownBy(() -> Channel.buffered(Integer.MAX_VALUE)).hasMessageContaining("1073741824");
    }

    @Test
    void c8AChannelOfOneGuardsPlainData() {
        Channel<String> slot = Channel.buffered(1);
        long[] plain = {0};
        try (var scheduler = Scheduler.builder().maxProcs(4).build()) {
            for (int i = 0; i < 4; i++) {
                scheduler.go(() -> {
                    for (int round = 0; round < 20_000; round++) {
                        slot.send("mine");
                        plain[0]++;
                        var _ = slot.receive();
                    }
                });
            }
        }
        assertThat(plain[0]).isEqualTo(80_000);
    }

    @Test
    void anInterruptEndsOnlyAWaitAndStaysSet() {
        Channel<String> channel = Channel.buffered(1);
        Go.run(() -> {
            Thread.currentThread().interrupt();
            channel.send("ready");
            assertThatThrownBy(() -> channel.send("waits")).isInstanceOf(CancelledException.class);
            assertThat(channel.receive()).isEqualTo("ready");
            assertThatThrownBy(channel::receive).isInstanceOf(CancellationException.class);
            assertThat(Thread.interrupted()).isTrue();
        });
    }

    @Test
    void trySendNeverFailsWhileThereIsRoom() {
        Channel<Integer> channel = Channel.buffered(4);
        var refused = new AtomicInteger();
        try (var scheduler = Scheduler.builder().maxProcs(4).build()) {
            for (int i = 0; i < 4; i++) { // Each has at most one value in the buffer.
                scheduler.go(() -> {
                    for (int round = 0; round < 50_000; round++) {
                        if (channel.trySend(round)) channel.receive();
                        else refused.incrementAndGet();
                    }
                });
            }
        }
        assertThat(refused).hasValue(0);
    }

    @ParameterizedTest
    @CsvSource({"0, 1", "0, 2", "3, 8", "1, 64"})
    void underInterruptsTimeoutsAndCancellationsEachValueArrivesOnce(int capacity, int processors) throws Exception {
        int each = 4000;
        List<Channel<Integer>> channels = List.of(Channel.buffered(capacity), Channel.buffered(capacity));
        var arrivals = new AtomicIntegerArray(4 * each);
        var left = new AtomicInteger(4 * each);
        var workers = new ArrayList<Thread>();
        try (var scheduler = Scheduler.builder().maxProcs(processors).build()) {
            for (int worker = 0; worker < 4; worker++) {
                int first = worker * each;
                // The last pair are platform threads.
                ThreadFactory threads = worker < 3
                        ? scheduler.threadFactory()
                        : Thread.ofPlatform().factory();
                workers.add(threads.newThread(() -> {
                    var random = new Random(first);
                    for (int value = first; value < first + each; ) {
                        if (sendSomehow(channels, value, random)) value++;
                    }
                }));
                workers.add(threads.newThread(() -> {
                    var random = new Random(-first - 1);
                    while (left.get() > 0) {
                        Integer value = receiveSomehow(channels, random);
                        if (value == null) continue;
                        arrivals.incrementAndGet(value);
                        left.decrementAndGet();
                    }
                }));
            }
            workers.forEach(Thread::start);
            for (var random = new Random(1); workers.stream().anyMatch(Thread::isAlive); LockSupport.parkNanos(1000)) {
                workers.get(random.nextInt(workers.size())).interrupt();
            }
        }
        assertThat(IntStream.range(0, 4 * each).map(arrivals::get)).containsOnly(1);
        assertThat(channels).allMatch(channel -> channel.size() == 0);
    }

    private static boolean sendSomehow(List<Channel<Integer>> channels, int value, Random random) {
        Channel<Integer> channel = channels.get(random.nextInt(2));
        Duration patience = Duration.ofNanos(random.nextInt(50_000));
        try (var context = Context.background().withTimeout(patience)) {
            switch (random.nextInt(4)) {
                case 0 -> channel.send(value);
                case 1 -> channel.send(context, value);
                case 2 -> {
                    return channel.trySend(value, patience);
                }
                default -> {
                    return Select.select(
                            channels.get(0).onSend(value, () -> true),
                            channels.get(1).onSend(value, () -> true),
                            Select.onTimeout(patience, () -> false));
                }
            }
            return true;
        } catch (CancelledException e) {
            Thread.interrupted();
            return false;
        }
    }

    private static Integer receiveSomehow(List<Channel<Integer>> channels, Random random) {
        Channel<Integer> channel = channels.get(random.nextInt(2));
        Duration patience = Duration.ofNanos(random.nextInt(50_000));
        try (var context = Context.background().withTimeout(patience)) {
            return switch (random.nextInt(4)) {
                case 0 -> channel.receive();
                case 1 -> channel.receive(context);
                case 2 -> channel.tryReceive(patience) instanceof Received.Value<Integer>(Integer value) ? value : null;
                default ->
                    Select.select(
                            channels.get(0).onReceive(value -> value),
                            channels.get(1).onReceive(value -> value),
                            context.onDone(() -> (Integer) null));
            };
        } catch (CancelledException e) {
            Thread.interrupted();
            return null;
        }
    }

    /** The park that takes the permit returns at once, just as the sender finds that permit and so adds none. */
    @Test
    void aLeftOverPermitLosesNoWakeUp() throws InterruptedException {
        Channel<Integer> channel = Channel.unbuffered();
        var asked = new AtomicInteger();
        var sent = new AtomicInteger();
        long end = System.nanoTime() + Duration.ofSeconds(2).toNanos();
        Thread sender = Thread.ofPlatform().daemon().start(() -> {
            for (int round = 0; System.nanoTime() < end; sent.set(++round)) {
                while (asked.get() <= round) Thread.onSpinWait();
                for (int i = 0; i < round % 8; i++) Thread.onSpinWait();
                while (!channel.trySend(1)) Thread.onSpinWait();
            }
            channel.close();
        });
        try (var scheduler = Scheduler.builder().maxProcs(1).build()) {
            scheduler.run(() -> {
                do {
                    LockSupport.unpark(Thread.currentThread());
                    asked.incrementAndGet();
                } while (channel.tryReceive(Duration.ofHours(1)) instanceof Received.Value);
            });
        }
        sender.join();
        assertThat(asked).hasValue(sent.get() + 1);
    }
}
