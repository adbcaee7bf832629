package dev.treadle.parity;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/**
 * Marks a program that prints what it can observe, which must be the same with and without the agent. Any class of this
 * package with a {@code main} can be one. It uses only the JDK, and waits for conditions, never for a time.
 */
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
@interface Same {
    /** Flags for both JVMs. */
    String[] value() default {};

    /** A pattern for the values of {@code os.arch} on which the flags make sense. */
    String onlyOn() default ".*";
}
