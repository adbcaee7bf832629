package dev.treadle.junit;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * Runs a test, or each test of a class, in a {@link Bubble} of its own, together with its {@code @BeforeEach} and
 * {@code @AfterEach} methods. A parameter of type {@link java.time.InstantSource} gets the bubble's clock.
 */
@Documented
@Target({ElementType.TYPE, ElementType.METHOD})
@Retention(RetentionPolicy.RUNTIME)
@Inherited
@ExtendWith({ConstructorWatch.class, KitExtension.class})
public @interface VirtualTime {
    /** Limits the steps of a schedule. */
    long maxSteps() default Explorer.MAX_STEPS;

    /** Limits the real time of each method of the test. Under a debugger there is no limit. */
    long timeLimitMillis() default Explorer.TIME_LIMIT_MILLIS;

    /** How long a schedule waits, in real time, for real I/O or an outside thread. */
    long patienceMillis() default Explorer.PATIENCE_MILLIS;
}
