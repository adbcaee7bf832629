package dev.treadle.internal.os;

import static dev.treadle.internal.os.ThreadBudget.NOT_YET;
import static org.assertj.core.api.Assertions.assertThat;

import java.util.ArrayList;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.CsvSource;

/** Steps the budget by a clock of its own. */
class ThreadBudgetTest {
    private static final int FEW = 10;
    private static final long MILLISECOND = 1_000_000;
    private static final long SECOND = 1000 * MILLISECOND;
    private static final String LIMIT = "the limit";

    private final ThreadBudget budget = new ThreadBudget();
    private long now = 5 * SECOND;

    @Test
    void aFewThreadsNeedNoSurveyAndMoreWaitForOne() {
        assertThat(budget.wantsSurvey(5, FEW, now)).isFalse();
        assertThat(budget.wantsSurvey(FEW - 1, FEW, now)).isTrue();
        assertThat(budget.obstacle(FEW - 1, FEW, now)).isNull();
        assertThat(budget.obstacle(FEW, FEW, now)).isEqualTo(NOT_YET);
    }

    @ParameterizedTest
    @CsvSource({"12, 10", "180, 90", "2000, 1744"})
    void growthEndsShortOfTheLimitByTheReserve(int available, int expected) {
        assertThat(growWithin(available)).isEqualTo(expected);
    }

    @Test
    void theLimitIsReadAgainAfterASecond() {
        int machines = growWithin(180);
        assertThat(budget.wantsSurvey(machines, FEW, now)).isFalse();
        now += SECOND;
        assertThat(budget.obstacle(machines, FEW, now)).isEqualTo(NOT_YET);
        assertThat(budget.wantsSurvey(machines, FEW, now)).isTrue();
        budget.grant(machines, 10, LIMIT, now); // The program has started threads of its own.
        assertThat(budget.isExceeded(51, FEW, now)).isTrue();
        assertThat(budget.isExceeded(50, FEW, now)).isFalse();
    }

    @Test
    void aSurveyThatIsStuckHoldsNobodyUpForLong() {
        budget.beginSurvey(now);
        assertThat(budget.obstacle(FEW, FEW, now + SECOND - 1)).isEqualTo(NOT_YET);
        assertThat(budget.obstacle(FEW, FEW, now + SECOND)).isNull();
    }

    @Test
    void eachRefusalGivesThreadsBackAndDoublesThePause() {
        budget.grantAll(now);
        var pauses = new ArrayList<Long>();
        for (int i = 0; i < 9; i++) {
            budget.refused(100, FEW, now);
            assertThat(budget.isExceeded(76, FEW, now)).isTrue();
            assertThat(budget.obstacle(74, FEW, now)).isNull();
            long began = now;
            while (budget.obstacle(75, FEW, now) != null) now += MILLISECOND;
            pauses.add((now - began) / MILLISECOND);
        }
        assertThat(pauses).containsExactly(100L, 200L, 400L, 800L, 1600L, 3200L, 6400L, 10_000L, 10_000L);

        now += 10 * SECOND;
        budget.refused(100, FEW, now);
        assertThat(budget.obstacle(100, FEW, now + 100 * MILLISECOND)).isNull();
    }

    private int growWithin(int available) {
        for (int machines = 0; ; machines++) {
            if (budget.wantsSurvey(machines, FEW, now)) budget.grant(machines, available - machines, LIMIT, now);
            String obstacle = budget.obstacle(machines, FEW, now);
            if (obstacle != null) {
                assertThat(obstacle).isEqualTo(LIMIT);
                return machines;
            }
        }
    }
}
