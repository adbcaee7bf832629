package dev.treadle;

import static dev.treadle.Go.go;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;

import dev.treadle.testing.Await;
import dev.treadle.testing.ConcurrentTest;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.List;
import java.util.stream.IntStream;
import org.junit.jupiter.api.AutoClose;
import org.junit.jupiter.api.Test;

@ConcurrentTest
class StreamAndMergeTest {
    @AutoClose
    private final Context.Cancellable context = Context.background().withCancel();

    @Test
    void aStreamTakesOnlyWhatItUses() {
        Channel<Integer> channel = filled(0, 10);
        try (var stream = channel.stream()) {
            assertThat(stream.limit(3).toList()).containsExactly(0, 1, 2);
        }
        assertThat(channel.stream().anyMatch(value -> value == 4)).isTrue();
        assertThat(channel.stream().parallel().findFirst()).contains(5);
        channel.close();
        assertThat(channel.stream().toList()).containsExactly(6, 7, 8, 9);
    }

    @Test
    void aStreamEndsWithItsContextOnceItMustWait() {
        Channel<Integer> channel = filled(0, 2);
        var seen = new ArrayList<Integer>();
        context.cancel();
        assertThatThrownBy(() -> channel.stream(context).forEach(seen::add)).hasMessage("context canceled");
        assertThat(seen).containsExactly(0, 1);
    }

    @Test
    void aMergeKeepsEachSourcesOrderAndEndsWithTheLast() {
        var sources = new ArrayList<Channel<Integer>>();
        for (int source = 0; source < 4; source++) {
            Channel<Integer> channel = Channel.buffered(source);
            List<Integer> values = range(1000 * source, 1000 * source + 1000);
            go(() -> {
                values.forEach(channel::send);
                channel.close();
            });
            sources.add(channel);
        }
        List<Integer> all = Channel.merge(context, sources).stream().toList();
        assertThat(all.stream().sorted((a, b) -> a / 1000 - b / 1000)).isEqualTo(range(0, 4000));
    }

    @Test
    void aMergeOfNothingEndsAndOneOfNullIsRefused() {
        assertThat(Channel.<String>merge(context).receiveOrNull()).isNull();
        assertThatThrownBy(() -> Channel.merge(context, filled(0, 1), null)).hasMessage("the channel is null");
    }

    @Test
    void aSourcesFailureEndsTheMergeAndLeavesTheOthers() {
        var disk = new IOException("disk");
        Channel<Integer> failing = filled(0, 2);
        Channel<Integer> other = Channel.buffered(1);
        failing.closeExceptionally(disk);
        ReceiveChannel<Number> merged = Channel.merge(context, failing, other);
        assertThat(merged.stream().limit(2)).containsExactly(0, 1);
        assertThatThrownBy(merged::receiveOrNull)
                .isInstanceOf(ChannelFailedException.class)
                .hasCause(disk);
        other.send(7);
        assertThat(other.receive()).isEqualTo(7);
    }

    @Test
    void aCancelledMergeLeavesNoGoroutineAndStillGivesTheValueThatItHeld() {
        Channel<Integer> source = filled(0, 3);
        ReceiveChannel<Integer> merged;
        try (var scheduler = Scheduler.builder().maxProcs(1).build()) {
            merged = scheduler.run(() -> Channel.merge(context, source));
            Await.until(() -> source.size() == 2);
            context.cancel();
        }
        assertThat(Select.select(merged.onReceive(value -> value), Select.onTimeout(Duration.ZERO, () -> -1)))
                .isEqualTo(0);
        assertThatThrownBy(merged::receiveOrNull).hasCauseInstanceOf(CancelledException.class);
        assertThat(source.size()).isEqualTo(2);
    }

    @Test
    void aCancellationThatRacesWithReceiversLosesNoValue() {
        for (int round = 0; round < 500; round++) {
            Channel<Integer> source = filled(0, 20);
            Channel<Integer> received = Channel.buffered(20);
            var scope = context.withCancel();
            ReceiveChannel<Integer> merged = Channel.merge(scope, source);
            Task<?> drain = () ->
                    assertThatThrownBy(() -> merged.forEach(received::send)).isInstanceOf(ChannelFailedException.class);
            List<Goroutine> receivers = List.of(go(drain), go(drain));
            while (received.size() < round % 20) Thread.onSpinWait();
            scope.cancel();
            receivers.forEach(Goroutine::join);
            source.close();
            source.forEach(received::send);
            received.close();
            assertThat(received.stream().sorted()).isEqualTo(range(0, 20));
        }
    }

    private static List<Integer> range(int from, int to) {
        return IntStream.range(from, to).boxed().toList();
    }

    private static Channel<Integer> filled(int from, int to) {
        Channel<Integer> channel = Channel.buffered(to - from);
        range(from, to).forEach(channel::send);
        return channel;
    }
}
