package dev.treadle.parity;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;

/** Marks a program that shows a row of {@code docs/differences.md}. Each pattern matches its own JVM's output only. */
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
@interface Differs {
    String stock();

    String agent();

    /** Flags for both JVMs. */
    String[] flags() default {};
}
