package dev.treadle;

import static dev.treadle.Go.go;
import static dev.treadle.testing.Await.parked;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.treadle.testing.ConcurrentTest;
import java.io.IOException;
import java.lang.management.ManagementFactory;
import java.time.Duration;
import java.time.Instant;
import java.util.ArrayList;
import java.util.concurrent.atomic.AtomicReference;
import org.junit.jupiter.api.Test;

@ConcurrentTest
class SelectTest {
    private final Channel<String> first = Channel.buffered(1);
    private final Channel<String> second = Channel.unbuffered();

    @Test
    void c6PicksUniformlyAmongTheReadyCases() {
        first.close();
        second.close();
        Channel<String> never = Channel.unbuffered();
        int[] picks = new int[4];
        for (int i = 0; i < 60_000; i++) {
            int picked = Select.select(
                    first.onReceive(_ -> 0, () -> 0),
                    never.onReceive(_ -> 3),
                    second.onReceive(_ -> 1, () -> 1),
                    first.onReceive(_ -> 2, () -> 2),
                    Select.onDefault(() -> 3));
            picks[picked]++;
        }
        // Eight standard deviations.
        for (int i = 0; i < 3; i++) assertThat(picks[i]).isBetween(19_070, 20_930);
        assertThat(picks[3]).isZero();
    }

    @Test
    void c6TheDefaultNeedsAnInstantWithNoCaseReady() {
        for (int round = 0; round < 3000; round++) {
            Channel<String> early = Channel.buffered(1);
            Channel<String> late = Channel.buffered(1);
            late.send("token");
            // One fills before the other empties, so a select that looked at each in turn could miss both.
            Goroutine mover = go(() -> {
                early.send("token");
                var _ = late.tryReceive();
            });
            for (int pauses = round % 200; pauses > 0; pauses--) Thread.onSpinWait();
            boolean ready =
                    Select.select(early.onReceive(_ -> true), late.onReceive(_ -> true), Select.onDefault(() -> false));
            mover.join();
            assertThat(ready).isTrue();
        }
    }

    @Test
    void c6ClosedChannelsAreReadyAndNoCasesWaitForever() {
        first.close();
        assertThatThrownBy(() -> Select.select(first.onSendDo("a", () -> {}))).hasMessage("send on closed channel");
        assertThatThrownBy(() -> Select.select(first.onReceiveDo(_ -> {}))).isInstanceOf(ChannelClosedException.class);
        Goroutine forever = parked(go(() -> assertThatThrownBy(Select::select).isInstanceOf(CancelledException.class)));
        forever.thread().interrupt();
        forever.join();
        assertThatThrownBy(() -> Select.select(Select.onDefault(() -> 1), Select.onDefault(() -> 2)))
                .hasMessage("multiple defaults in select");
    }

    @Test
    void c7OneCaseWinsAndTheOthersAreWithdrawn() {
        Channel<String> third = Channel.unbuffered();
        var got = new AtomicReference<String>();
        Goroutine selector = parked(go(() -> Select.select(second.onReceiveDo(got::set), third.onReceiveDo(got::set))));
        assertThat(third.trySend("won")).isTrue();
        assertThat(second.trySend("lost")).isFalse();
        selector.join();
        assertThat(got).hasValue("won");
    }

    @Test
    void c7ASelectNeverPairsWithItself() {
        assertThat(Select.<String, RuntimeException>select(
                        second.onSend("a", () -> "sent"),
                        second.onReceive(_ -> "received"),
                        Select.onDeadline(Instant.now().plusMillis(5), () -> "late")))
                .isEqualTo("late");
    }

    @Test
    void c7OppositeOrdersOfCasesDoNotDeadlock() {
        Channel<String> third = Channel.unbuffered();
        Goroutine sender = go(() -> {
            for (int i = 0; i < 50_000; i++)
                Select.select(second.onSendDo("a", () -> {}), third.onSendDo("b", () -> {}));
        });
        var received = new ArrayList<String>();
        for (int i = 0; i < 50_000; i++)
            Select.select(third.onReceiveDo(received::add), second.onReceiveDo(received::add));
        sender.join();
        assertThat(received).hasSize(50_000).contains("a", "b");
    }

    @Test
    void aHandlersCheckedExceptionNeedsNoWrapping() {
        first.send("a");
        assertThatThrownBy(() -> Select.select(first.onReceiveDo(line -> {
                    throw new IOException(line);
                })))
                .isInstanceOf(IOException.class);
    }

    @Test
    void c4ADisabledCaseIsNeverReady() {
        var set = new SelectSet();
        var receive = set.receive(first);
        var send = set.send(first);
        assertThat(set.poll()).isNull();
        send.offer("once");
        assertThat(set.await()).isSameAs(send);
        receive.disable();
        assertThat(set.await(Duration.ofMillis(1))).isNull();
        receive.enable();
        assertThat(set.await()).isSameAs(receive);
        assertThat(receive.value()).isEqualTo("once");
        assertThat(set.poll()).isNull();
        assertThatThrownBy(receive::value).isInstanceOf(IllegalStateException.class);
        first.close();
        assertThat(set.await()).isSameAs(receive);
        assertThat(receive.isClosed()).isTrue();
    }

    @Test
    void aSelectSetsWaitAllocatesNothing() {
        var threads = (com.sun.management.ThreadMXBean) ManagementFactory.getThreadMXBean();
        var set = new SelectSet();
        var _ = set.receive(first);
        var _ = set.receive(second);
        go(() -> {
            for (int i = 0; i < 20_000; i++) second.send("a");
        });
        for (int i = 0; i < 10_000; i++) set.await();
        long before = threads.getCurrentThreadAllocatedBytes();
        for (int i = 0; i < 10_000; i++) set.await();
        // Less than the smallest object for each. Starting an M, or linking a call, may come in between.
        assertThat(threads.getCurrentThreadAllocatedBytes() - before).isLessThan(8 * 10_000);
    }
}
