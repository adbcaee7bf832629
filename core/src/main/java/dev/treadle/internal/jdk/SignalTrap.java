package dev.treadle.internal.jdk;

import static java.lang.invoke.MethodType.methodType;

import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandleProxies;
import java.lang.invoke.MethodHandles;
import java.lang.invoke.MethodHandles.Lookup;
import java.util.function.Predicate;
import org.jspecify.annotations.Nullable;

/** Takes the place of one signal's handler for a while. {@code sun.misc.Signal} would need a module that may be missing. */
public final class SignalTrap {
    /** The status of a process that a signal has ended is this plus the signal's number. */
    private static final int KILLED = 128;

    private final Predicate<String> listener;
    private final Object signal;
    private final Object own;
    private final Object systemDefault;
    private final Object ignore;
    private final MethodHandle replace;
    private final MethodHandle deliver;
    private final int number;

    private volatile @Nullable Object previous;

    /**
     * Takes a name such as {@code INT}. The listener runs on a new platform thread, is given a name such as
     * {@code SIGINT}, and tells whether it took the signal. If not, the signal does what it did before.
     */
    public SignalTrap(String name, Predicate<String> listener) {
        this.listener = listener;
        try {
            Class<?> type = JavaBase.load("jdk.internal.misc.Signal");
            Class<?> handler = JavaBase.load("jdk.internal.misc.Signal$Handler");
            Lookup lookup = JavaBase.lookupIn(type);
            signal = lookup.findConstructor(type, methodType(void.class, String.class))
                    .invoke(name);
            number = (int)
                    lookup.findVirtual(type, "getNumber", methodType(int.class)).invoke(signal);
            replace = lookup.findStatic(type, "handle", methodType(handler, type, handler));
            deliver = lookup.findVirtual(handler, "handle", methodType(void.class, type));
            systemDefault = lookup.findStaticGetter(handler, "SIG_DFL", handler).invoke();
            ignore = lookup.findStaticGetter(handler, "SIG_IGN", handler).invoke();
            MethodHandle received = MethodHandles.lookup().bind(this, "received", methodType(void.class));
            own = MethodHandleProxies.asInterfaceInstance(handler, MethodHandles.dropArguments(received, 0, type));
        } catch (Throwable e) {
            throw JavaBase.mismatch(e);
        }
    }

    /** Call it once. Throws {@link IllegalArgumentException} if the JVM leaves the signal to the system. */
    public synchronized void set() {
        previous = replaceWith(own);
    }

    /** Puts the earlier handler back, unless the program has set another meanwhile. */
    @SuppressWarnings("ReferenceEquality")
    public synchronized void release() {
        Object earlier = previous;
        if (earlier == null) return;
        Object present = replaceWith(earlier);
        if (present != own && present != null) replaceWith(present);
    }

    @SuppressWarnings({"UnusedMethod", "ReferenceEquality"}) // The JDK calls it, through a method handle.
    private void received() throws Throwable {
        if (listener.test(signal.toString())) return;
        Object earlier = previous;
        if (earlier == null || earlier == ignore) return;
        // Java cannot call a handler that is native, and the system's own would end the process.
        if (earlier.getClass() == systemDefault.getClass()) Runtime.getRuntime().halt(KILLED + number);
        deliver.invoke(earlier, signal);
    }

    private @Nullable Object replaceWith(Object handler) {
        try {
            return replace.invoke(signal, handler);
        } catch (Throwable e) {
            throw JavaBase.unchecked(e);
        }
    }
}
