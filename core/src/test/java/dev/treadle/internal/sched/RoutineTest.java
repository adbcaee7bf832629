package dev.treadle.internal.sched;

import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.Go;
import dev.treadle.testing.ConcurrentTest;
import org.junit.jupiter.api.Test;

@ConcurrentTest
class RoutineTest {
    /** A count that wrapped round to zero, after an hour of yields, would queue the G twice. */
    @Test
    void yieldsDoNotPileUpAsRequests() {
        int requests = Go.run(() -> {
            for (int i = 0; i < 5 * Machine.MOST_ANSWERED; i++) Go.gosched();
            return Routine.current().requests();
        });
        assertThat(requests).isBetween(1, 2 * Machine.MOST_ANSWERED);
    }
}
