package dev.treadle.junit;

import java.lang.annotation.Documented;
import java.lang.annotation.ElementType;
import java.lang.annotation.Inherited;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.extension.ExtendWith;

/**
 * Runs a test, or each test of a class, under a {@link LeakCheck}, together with its {@code @BeforeEach} and
 * {@code @AfterEach} methods.
 */
@Documented
@Target({ElementType.TYPE, ElementType.METHOD})
@Retention(RetentionPolicy.RUNTIME)
@Inherited
@ExtendWith(KitExtension.class)
public @interface NoLeaks {
    /** How long goroutines have to end after the test. */
    long patienceMillis() default Explorer.PATIENCE_MILLIS;
}
