package dev.treadle.junit;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.TestTemplate;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * Takes the place of {@code @Test}, and runs the test as {@link VirtualTime} does, once for each seed until one fails.
 * Each seed gets a new instance of the class, as each repetition of a {@code @RepeatedTest} does.
 */
@Documented
@Target({ElementType.METHOD, ElementType.ANNOTATION_TYPE})
@Retention(RetentionPolicy.RUNTIME)
@TestTemplate
@ExtendWith({SeedProvider.class, ConstructorWatch.class, KitExtension.class})
public @interface Explore {
    /** Tries the seeds from 1 to this, unless {@code treadle.test.seed} or {@code treadle.test.seeds} is set. */
    int seeds() default Explorer.SEEDS;

    /** If it is not 0, the one seed to run. */
    long replay() default 0;

    /** How a seed becomes a schedule. */
    Strategy strategy() default Strategy.MIXED;

    /** See {@link Explorer#packages}. */
    String[] packages() default {};

    /** See {@link Explorer#maxStall}. */
    long maxStallMillis() default Explorer.MAX_STALL_MILLIS;

    /** Limits the steps of a schedule. */
    long maxSteps() default Explorer.MAX_STEPS;

    /** Limits the real time of each method of the test. Under a debugger there is no limit. */
    long timeLimitMillis() default Explorer.TIME_LIMIT_MILLIS;

    /** How long a schedule waits, in real time, for real I/O or an outside thread. */
    long patienceMillis() default Explorer.PATIENCE_MILLIS;
}
