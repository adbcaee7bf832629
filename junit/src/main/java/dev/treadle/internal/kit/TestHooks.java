package dev.treadle.internal.kit;

import java.time.Instant;
import java.util.random.RandomGenerator;

/**
 * What {@link TestPatches} asks and tells a carrier that runs a test. Each method is called on that carrier, inside a
 * virtual thread or between two. Every other thread finds the patched code unchanged.
 */
public interface TestHooks {
    /** Replaces {@link System#nanoTime}. */
    long nanoTime();

    /** Replaces the wall clock. */
    Instant instant();

    /** Replaces the next seed of {@code ThreadLocalRandom}. */
    long random();

    /** Returns the source of {@code Math.random()}, of each {@code new Random()}'s seed, and of skip lists' levels. */
    RandomGenerator generator();

    /** Takes an object whose collection would stop a thread or a timer, at a step that no seed decides. */
    void keepReachable(Object referent);

    /** Replaces the number by which a {@code ForkJoinPool} picks the caller's queue. It is never 0. */
    int probe();

    /** Replaces a timed park that cannot unmount. */
    void passWhilePinned(long nanos);

    /** Precedes one of Treadle's operations. */
    void beforeOperation();

    /** Precedes the instruction at an {@link AccessSite}. */
    void beforeAccess(int site);

    /** Takes 1 as a class's initializer begins, and -1 as it ends. */
    void inInitializer(int change);

    /** Precedes a read of the clock by the project's code or a library's. */
    void beforeClockRead();

    /** Replaces {@link Thread#onSpinWait}. */
    void inSpinWait();

    /** Precedes a jump back to the start of a loop. */
    void inLoop();

    /** Precedes the taking of one of the JDK's locks, which the JDK may be using for itself. */
    void beforeJdkLock();

    /** Precedes an attempt to take one. */
    void beforeJdkTry();

    /** Precedes its release. */
    void beforeJdkUnlock();

    /** Follows the start of a thread of any kind. */
    void started(Thread thread);

    /** Follows {@code LockSupport.unpark}. */
    void unparked(Thread thread);

    /** Precedes the move of a condition's waiter to the queue of its lock. */
    void signalled(Thread thread);

    /** Tells whether a thread runs in the test's bubble. */
    boolean includes(Thread thread);

    ThreadHooks threads();
}
