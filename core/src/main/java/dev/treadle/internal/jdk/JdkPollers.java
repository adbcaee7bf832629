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
 * Takes over the socket waits of virtual threads, by wrapping each of the JDK's pollers in a subclass that
 * offers every wait to us first.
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

    static final String POLLER = "sun.nio.ch.Poller";
    private static final String JDK_PROVIDER = "sun.nio.ch.PollerProvider";

    private JdkPollers() {}

    /**
     * Leaves all waits to the JDK's pollers. Called on a platform thread, and sees to it that they have no sub-pollers on a
     * goroutine's scheduler: those are virtual threads, which only Linux has by default.
     */
    public static void leaveToJdk() {
        try {
            if (isProviderInUse() || hasChosenMode()) start();
            else if ("Linux".equals(System.getProperty("os.name")))
                replaceProvider(UnaryOperator.identity(), UnaryOperator.identity());
        } catch (Throwable misfit) {
            start();
        }
    }

    /** Called on a platform thread, on Linux. */
    public static void install(Provider provider) {
        try {
            var readers = new Wrapping(provider, false);
            var writers = new Wrapping(provider, true);
            if (isProviderInUse() || hasChosenMode()) {
                start();
                wrapAll("readPollers", readers);
                wrapAll("writePollers", writers);
            } else {
                // A wrapper is made in the JDK's initializer, where a failure would break every socket.
                var _ = JavaBase.load(POLLER).getDeclaredField("map");
                replaceProvider(readers, writers);
            }
        } catch (Throwable e) {
            throw JavaBase.mismatch(e);
        }
    }

    /** This loads the JDK's network library too, which fixes {@code java.net.preferIPv4Stack}. */
    private static void start() {
        try {
            Class.forName(POLLER, true, null);
        } catch (ClassNotFoundException e) {
            // A JDK without that class has no sub-pollers of it either.
        }
    }

    private static boolean hasChosenMode() {
        return System.getProperty("jdk.pollerMode") != null;
    }

    private static boolean isProviderInUse() throws Throwable {
        return JdkUnsafe.isInitialized(JavaBase.load(JDK_PROVIDER));
    }

    private static void replaceProvider(UnaryOperator<Object> readers, UnaryOperator<Object> writers) throws Throwable {
        Class<?> jdkProvider = JavaBase.load(JDK_PROVIDER);
        Class<?> ours = JavaBase.define(JavaBase.lookupIn(jdkProvider), "sun.nio.ch.TreadlePollerSource");
        // Its constructor does nothing, and calling it would cost start-up several generated classes.
        Object provider = JdkUnsafe.CALLS.allocateInstance(ours);
        JdkUnsafe.CALLS.putReference(provider, JdkUnsafe.offset(ours, "readers"), readers);
        JdkUnsafe.CALLS.putReference(provider, JdkUnsafe.offset(ours, "writers"), writers);
        JdkUnsafe.setStaticFinal(jdkProvider.getDeclaredField("INSTANCE"), provider);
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
                        JavaBase.define(lookup, "sun.nio.ch.TreadlePoller"),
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
