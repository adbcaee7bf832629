package dev.treadle.internal.jdk;

import static java.lang.invoke.MethodType.methodType;

import java.io.FileDescriptor;
import java.lang.invoke.MethodHandle;
import java.lang.invoke.MethodHandles.Lookup;
import java.lang.reflect.Field;
import java.util.function.IntPredicate;
import java.util.function.UnaryOperator;
import org.jspecify.annotations.Nullable;

/**
 * Takes over the socket waits of virtual threads, by wrapping each of the JDK's pollers in a {@link PollerClasses}
 * subclass that offers every wait to us first.
 *
 * <p>A wrapper shares the original's map of waiters, through which a close finds its waiter. So a wait that began before
 * the wrapping, or that we decline, goes on with the JDK's poller and loses nothing.
 *
 * <p>The JDK's pollers start threads that sit in native code, which delays the JVM's exit by 300 ms. So unless they
 * exist already, we leave a provider that wraps them when the first socket waits.
 */
public final class JdkPollers {
    /** Called by the thread that waits. Each method returns false to leave the wait to the JDK. */
    public interface Provider {
        boolean beginWait(int descriptor, boolean forWriting, @Nullable FileDescriptor socket);

        boolean endWait(int descriptor, boolean forWriting);
    }

    private static final String POLLER = "sun.nio.ch.Poller";

    private JdkPollers() {}

    /**
     * Starts the JDK's pollers for good. Called on a platform thread, since their sub-pollers are virtual threads that
     * would inherit a goroutine's scheduler.
     */
    public static void start() {
        try {
            Class.forName(POLLER, true, null);
        } catch (ClassNotFoundException e) {
            throw JavaBase.mismatch(e);
        }
    }

    /** Called on a platform thread, on Linux. */
    public static void install(Provider provider) {
        try {
            SocketIdentity.install();
            var readers = new Wrapping(provider, false);
            var writers = new Wrapping(provider, true);
            Class<?> jdkProvider = JavaBase.load("sun.nio.ch.PollerProvider");
            if (JdkUnsafe.isInitialized(jdkProvider) || System.getProperty("jdk.pollerMode") != null) {
                start();
                wrapAll("readPollers", readers);
                wrapAll("writePollers", writers);
            } else {
                Lookup lookup = JavaBase.lookupIn(jdkProvider);
                Class<?> ours = JavaBase.defineOnce(lookup, PollerClasses.PROVIDER, PollerClasses.provider());
                JdkUnsafe.setStaticFinal(
                        jdkProvider.getDeclaredField("INSTANCE"),
                        lookup.findConstructor(ours, methodType(void.class, UnaryOperator.class, UnaryOperator.class))
                                .invoke(readers, writers));
            }
        } catch (Throwable e) {
            throw JavaBase.mismatch(e);
        }
    }

    private static void wrapAll(String arrayName, Wrapping wrapping) throws Throwable {
        Object pollers = JavaBase.accessible(JavaBase.load(POLLER).getDeclaredField("POLLERS"))
                .get(null);
        var array = (Object[]) JavaBase.accessible(pollers.getClass().getDeclaredField(arrayName))
                .get(pollers);
        synchronized (array) { // Another copy of Treadle may be doing the same.
            for (int i = 0; i < array.length; i++) array[i] = wrapping.apply(array[i]);
        }
    }

    /** Wraps pollers, whose class cannot be named here. */
    private record Wrapping(Provider provider, boolean forWriting) implements UnaryOperator<Object> {
        @Override
        public Object apply(Object original) {
            try {
                Class<?> poller = JavaBase.load(POLLER);
                Lookup lookup = JavaBase.lookupIn(poller);
                MethodHandle create = lookup.findConstructor(
                        JavaBase.defineOnce(lookup, PollerClasses.WRAPPER, PollerClasses.wrapper()),
                        methodType(void.class, poller, IntPredicate.class, IntPredicate.class));
                IntPredicate begin = descriptor -> provider.beginWait(descriptor, forWriting, SocketIdentity.take());
                IntPredicate end = descriptor -> provider.endWait(descriptor, forWriting);
                Object wrapper = create.invoke(original, begin, end);
                Field waiters = JavaBase.accessible(poller.getDeclaredField("map"));
                waiters.set(wrapper, waiters.get(original));
                return wrapper;
            } catch (Throwable e) {
                throw JavaBase.mismatch(e);
            }
        }
    }
}
