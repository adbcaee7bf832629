package dev.treadle.kit;

import static dev.treadle.kit.Failures.expect;
import static dev.treadle.kit.JavaBug.twice;
import static org.assertj.core.api.Assertions.assertThat;
import static org.assertj.core.api.Assertions.assertThatIllegalArgumentException;
import static org.junit.jupiter.api.Assertions.assertEquals;
import static org.junit.jupiter.api.Assertions.assertThrows;

import com.google.common.math.StatsAccumulator;
import dev.treadle.Task;
import dev.treadle.junit.Explorer;
import dev.treadle.junit.ScheduleFailure.Kind;
import dev.treadle.testing.ConcurrentTest;
import java.time.Duration;
import java.util.List;
import org.junit.jupiter.api.Test;

@ConcurrentTest
class SwitchPointsIT {
    private final Explorer explorer = new Explorer().seeds(100);

    @Test
    void theStepsNameTheAccessesThatRaced() {
        assertThat(expect(Kind.TEST_FAILED, () -> explorer.run(() -> JavaBug.LOST_UPDATE_ON_A_PLAIN_FIELD.run(false))))
                .hasMessageFindingMatch(
                        "goroutine 2 \"Thread\" reads JavaBug.State.plain at \\S+ \\(JavaBug.java:\\d+\\)")
                .hasMessageContaining("goroutine 3 \"Thread\" writes JavaBug.State.plain");
    }

    @Test
    void packagesChooseThePlainFieldsAlsoInAJar() {
        Task<?> inAJar = () -> {
            var stats = new StatsAccumulator();
            twice(() -> stats.add(1));
            assertEquals(2, stats.count());
        };
        Explorer math = explorer.packages("com.google.common.math");
        expect(Kind.TEST_FAILED, () -> math.run(inAJar));
        explorer.run(inAJar);
        math.run(() -> JavaBug.LOST_UPDATE_ON_A_PLAIN_FIELD.run(false));
        expect(Kind.TEST_FAILED, () -> math.run(() -> JavaBug.LOST_UPDATE_ON_A_VOLATILE_FIELD.run(false)));
    }

    @Test
    void aLongComputationStaysFarBelowTheLimits() {
        explorer.seeds(8)
                .maxSteps(100)
                .run(() -> twice(() -> {
                    var own = new JavaBug.State();
                    for (int i = 0; i < 200_000; i++) own.plain++;
                    assertEquals(200_000, own.plain);
                }));
    }

    @Test
    void aClassThatIsInitializedInOneRunDoesNotShiftItsReplay() {
        Task<?> test = () -> twice(() -> {
            assertThrows(LinkageError.class, () -> assertEquals(0, Broken.VALUE));
            assertEquals(Late.VALUE, count());
        });
        List<String> first = explorer.replay(3, test);
        assertThat(first).anyMatch(step -> step.contains("reads JavaBug.State.plain"));
        assertThat(explorer.replay(3, test)).isEqualTo(first);
    }

    @Test
    void badOptionsAreRefused() {
        for (String name : List.of("", "shop.*", "shop.", "java.util", "com/shop")) {
            assertThatIllegalArgumentException()
                    .isThrownBy(() -> explorer.packages(name).run(() -> {}))
                    .withMessageContaining("\"" + name + "\"");
        }
        assertThatIllegalArgumentException()
                .isThrownBy(() -> explorer.maxStall(Duration.ofMillis(-1)).run(() -> {}))
                .withMessageContaining("maxStall");
    }

    private static int count() {
        var state = new JavaBug.State();
        for (int i = 0; i < 50; i++) state.plain++;
        return state.plain;
    }

    private static final class Late {
        static final int VALUE = count();
    }

    private static final class Broken {
        static final int VALUE = Integer.parseInt("not " + count());
    }
}
