package dev.treadle.testing;

import java.lang.annotation.ElementType;
import java.lang.annotation.Retention;
import java.lang.annotation.RetentionPolicy;
import java.lang.annotation.Target;
import org.junit.jupiter.api.Timeout;
import org.junit.jupiter.api.extension.ExtendWith;

/** Marks a class whose tests could hang. One that does fails, after every scheduler's state has been printed. */
@Target(ElementType.TYPE)
@Retention(RetentionPolicy.RUNTIME)
@Timeout(value = StateDump.LIMIT_SECONDS + 5, threadMode = Timeout.ThreadMode.SEPARATE_THREAD)
@ExtendWith(StateDump.class)
public @interface ConcurrentTest {}
