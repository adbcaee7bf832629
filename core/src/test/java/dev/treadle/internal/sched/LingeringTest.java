package dev.treadle.internal.sched;

import static org.assertj.core.api.Assertions.assertThat;

import org.junit.jupiter.api.Test;

class LingeringTest {
    private final Lingering lingering = new Lingering();
    private long now;

    private void idleFor(long nanos) {
        lingering.noteIdle(now);
        now += nanos;
        lingering.noteWake(now);
    }

    @Test
    void anMLingersOnlyWhileItIsWokenAtOnce() {
        for (int i = 0; i < 10; i++) idleFor(1_000_000);
        assertThat(lingering.expectsWake()).isFalse();
        idleFor(1);
        idleFor(1);
        assertThat(lingering.expectsWake()).isTrue();
        idleFor(1_000_000);
        assertThat(lingering.expectsWake()).isFalse();
    }

    @Test
    void lingeringInVainBecomesRare() {
        int wasted = 0;
        for (int i = 0; i < 10_000; i++) {
            idleFor(1);
            if (lingering.expectsWake()) wasted++;
        }
        assertThat(wasted).isBetween(1, 100);
    }
}
