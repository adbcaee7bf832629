package java.lang;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodType;
import java.lang.reflect.UndeclaredThrowableException;
import java.util.concurrent.Executor;
import java.util.function.BiFunction;
import java.util.function.Consumer;
import java.util.function.Supplier;
import jdk.internal.vm.annotation.ForceInline;

/** Three calls that only this package may make, behind interfaces that Treadle can name. */
@SuppressWarnings("overloads") // Nobody calls andThen.
final class TreadleThreads implements BiFunction<Executor, Runnable, Thread>, Supplier<Thread>, Consumer<Thread> {
    static final TreadleThreads INSTANCE = new TreadleThreads();
    static final MethodHandle SUBMIT;

    static {
        try {
            SUBMIT = MethodHandles.privateLookupIn(VirtualThread.class, MethodHandles.lookup())
                    .findVirtual(VirtualThread.class, "submitRunContinuation", MethodType.methodType(void.class));
        } catch (ReflectiveOperationException e) {
            throw new LinkageError(e.getMessage(), e);
        }
    }

    private TreadleThreads() {}

    /** Creates a virtual thread. */
    @Override
    @ForceInline
    public Thread apply(Executor scheduler, Runnable task) {
        return new VirtualThread(scheduler, null, 0, task);
    }

    /** Returns the caller's carrier. */
    @Override
    @ForceInline
    public Thread get() {
        return Thread.currentCarrierThread();
    }

    /** Hands a runnable virtual thread to its scheduler. */
    @Override
    @ForceInline
    public void accept(Thread thread) {
        try {
            SUBMIT.invokeExact((VirtualThread) thread);
        } catch (RuntimeException | Error e) {
            throw e;
        } catch (Throwable e) {
            throw new UndeclaredThrowableException(e);
        }
    }
}
