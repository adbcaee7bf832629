package dev.treadle;

import static dev.treadle.Go.go;
import static dev.treadle.testing.Await.parked;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatThrownBy;
import static org.assertj.core.api.Assertions.catchThrowable;
import static org.junit.jupiter.api.Assertions.assertThrows;

import dev.treadle.testing.ConcurrentTest;
import java.io.IOException;
import java.time.Duration;
import java.util.concurrent.atomic.AtomicReference;
import java.util.function.Function;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.EnumSource;

@ConcurrentTest
class ChannelFailureTest {
    private static final Duration HOUR = Duration.ofHours(1);

    private final IOException disk = new IOException("disk");

    /** Each gives the value, or what it makes of a clean end. */
    @SuppressWarnings("ImmutableEnumChecker")
    enum Way {
        RECEIVE(Channel::receive),
        OR_NULL(Channel::receiveOrNull),
        WITH_CONTEXT(channel -> channel.receive(Context.background())),
        OR_NULL_WITH_CONTEXT(channel -> channel.receiveOrNull(Context.background())),
        TIMED(channel -> channel.tryReceive(HOUR) instanceof Received.Value<String>(String value) ? value : "end"),
        ITERATOR(channel -> {
            for (String value : channel) return value;
            return "end";
        }),
        STREAM(channel -> channel.stream().findFirst().orElse("end")),
        STREAM_WITH_CONTEXT(
                channel -> channel.stream(Context.background()).findFirst().orElse("end")),
        SELECT(channel -> Select.select(channel.onReceive(value -> value))),
        SELECT_WITH_HANDLER(channel -> Select.select(channel.onReceive(value -> value, () -> "end"))),
        SELECT_SET(channel -> {
            var set = new SelectSet();
            var receive = set.receive(channel);
            return set.await() == receive && receive.isClosed() ? "end" : receive.value();
        });

        final Function<Channel<String>, String> next;

        Way(Function<Channel<String>, String> next) {
            this.next = next;
        }
    }

    @ParameterizedTest
    @EnumSource
    void theBufferDrainsAndThenEveryReceiveThrowsTheCause(Way way) {
        Channel<String> channel = Channel.buffered(1);
        channel.send("last");
        assertThat(channel.closeExceptionally(disk)).isTrue();
        assertThat(way.next.apply(channel)).isEqualTo("last");
        for (int i = 0; i < 2; i++) {
            var failed = assertThrows(ChannelFailedException.class, () -> way.next.apply(channel));
            assertThat(failed).cause().isSameAs(disk);
            assertThat((Object) failed.channel()).isSameAs(channel);
        }
    }

    @ParameterizedTest
    @EnumSource
    void aWaitingReceiverGetsTheCause(Way way) {
        Channel<String> channel = Channel.unbuffered();
        var thrown = new AtomicReference<Throwable>();
        Goroutine receiver = parked(go(() -> thrown.set(catchThrowable(() -> way.next.apply(channel)))));
        channel.closeExceptionally(disk);
        receiver.join();
        assertThat(thrown.get()).isInstanceOf(ChannelFailedException.class).hasCause(disk);
    }

    @Test
    void callsThatDoNotWaitThrowToo() {
        Channel<String> channel = Channel.unbuffered();
        channel.closeExceptionally(disk);
        assertThatThrownBy(channel::tryReceive).hasCause(disk);
        assertThatThrownBy(() -> Select.select(channel.onReceive(value -> value), Select.onDefault(() -> "none")))
                .hasCause(disk);
        var set = new SelectSet();
        var receive = set.receive(channel);
        assertThatThrownBy(set::poll).hasCause(disk);
        assertThatThrownBy(receive::value).hasCause(disk);
        assertThat(receive.isEnabled()).isFalse();
        assertThat(set.poll()).isNull();
    }

    @Test
    void sendersAreToldWhy() {
        Channel<String> channel = Channel.unbuffered();
        var thrown = new AtomicReference<Throwable>();
        Goroutine sender = parked(go(() -> thrown.set(catchThrowable(() -> channel.send("refused")))));
        channel.closeExceptionally(disk);
        sender.join();
        assertThat(thrown.get()).isInstanceOf(ChannelClosedException.class).hasCause(disk);
        assertThatThrownBy(channel::receive).isInstanceOf(ChannelFailedException.class);
    }

    @Test
    void onlyTheFirstCloseCounts() {
        Channel<String> failed = Channel.unbuffered();
        assertThatThrownBy(() -> failed.closeExceptionally(null)).hasMessage("the cause is null");
        assertThat(failed.closeCause()).isEmpty();
        failed.closeExceptionally(disk);
        assertThat(failed.closeExceptionally(new IOException("later"))).isFalse();
        assertThat(failed.tryClose()).isFalse();
        assertThat(failed.closeCause()).containsSame(disk);

        Channel<String> clean = Channel.unbuffered();
        clean.close();
        assertThat(clean.closeExceptionally(disk)).isFalse();
        assertThat(clean.closeCause()).isEmpty();
        assertThat(clean.receiveOrNull()).isNull();
    }
}
