package dev.treadle.kit;

import static dev.treadle.kit.Failures.expect;
import static org.assertj.core.api.Assertions.assertThat;

import dev.treadle.junit.Explorer;
import dev.treadle.junit.ScheduleFailure;
import dev.treadle.junit.ScheduleFailure.Kind;
import dev.treadle.junit.Strategy;
import dev.treadle.testing.ConcurrentTest;
import org.junit.jupiter.api.Tag;
import org.junit.jupiter.api.Test;
import org.junit.jupiter.params.ParameterizedTest;
import org.junit.jupiter.params.provider.MethodSource;

@ConcurrentTest
class ClassicBugsIT {
    @ParameterizedTest
    @MethodSource("dev.treadle.kit.KnownBug#all")
    void theBugIsFoundAndItsSeedReplays(KnownBug bug) {
        ScheduleFailure found = expect(bug.kind(), () -> new Explorer().run(() -> bug.run(false)));
        long seed = found.seed().orElseThrow();
        ScheduleFailure again = expect(bug.kind(), () -> new Explorer().replay(seed, () -> bug.run(false)));
        assertThat(again.steps()).isNotEmpty().isEqualTo(found.steps());
    }

    @ParameterizedTest
    @MethodSource("dev.treadle.kit.KnownBug#all")
    void theTwinPassesTheFirstSeeds(KnownBug bug) {
        new Explorer().seeds(200).run(() -> bug.run(true));
    }

    @ParameterizedTest
    @MethodSource("dev.treadle.kit.KnownBug#all")
    @Tag("slow")
    void theTwinPassesEverySeed(KnownBug bug) {
        new Explorer().run(() -> bug.run(true));
    }

    @Test
    void prioritiesFindWhatRandomChoicesMiss() {
        var explorer = new Explorer().seeds(200);
        explorer.strategy(Strategy.RANDOM).run(() -> Bug.SLOW_STARTER.run(false));
        expect(Kind.TEST_FAILED, () -> explorer.strategy(Strategy.PCT).run(() -> Bug.SLOW_STARTER.run(false)));
    }
}
