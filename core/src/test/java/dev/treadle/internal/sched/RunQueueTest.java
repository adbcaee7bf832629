package dev.treadle.internal.sched;

import static org.assertj.core.api.Assertions.assertThat;

import java.util.Objects;
import java.util.stream.IntStream;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class RunQueueTest {
    private static RunQueue<Integer> queue() {
        return new RunQueue<>(
                0,
                8,
                Integer[]::new,
                (_, _) -> {
                    throw new AssertionError("overflow");
                },
                new QueueListener<>() {});
    }

    @Test
    void s2AThiefTakesTheOlderHalfRoundedUpAndRunsTheNewestOfIt() {
        RunQueue<Integer> victim = queue();
        RunQueue<Integer> thief = queue();
        IntStream.rangeClosed(1, 7).forEach(victim::push);
        assertThat(victim.stealInto(thief)).isEqualTo(4);
        assertThat(Stream.generate(thief::poll).takeWhile(Objects::nonNull)).containsExactly(1, 2, 3);
        assertThat(Stream.generate(victim::poll).takeWhile(Objects::nonNull)).containsExactly(5, 6, 7);
    }
}
