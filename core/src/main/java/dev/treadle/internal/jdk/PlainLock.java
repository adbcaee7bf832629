package dev.treadle.internal.jdk;

import java.util.concurrent.TimeUnit;
import java.util.concurrent.locks.Condition;
import java.util.concurrent.locks.Lock;

/**
 * A lock with no interrupts, timeouts or conditions. It is a {@link Lock} so that Error Prone checks {@code @GuardedBy},
 * for which each {@code unlock} must be in a {@code finally}.
 */
public interface PlainLock extends Lock {
    @Override
    default boolean tryLock() {
        throw new UnsupportedOperationException();
    }

    @Override
    default boolean tryLock(long time, TimeUnit unit) {
        throw new UnsupportedOperationException();
    }

    @Override
    default void lockInterruptibly() {
        throw new UnsupportedOperationException();
    }

    @Override
    default Condition newCondition() {
        throw new UnsupportedOperationException();
    }
}
