package dev.treadle;

import com.google.errorprone.annotations.concurrent.GuardedBy;
import dev.treadle.internal.context.Scope;
import dev.treadle.internal.jdk.SignalTrap;
import java.util.ArrayList;
import java.util.List;
import org.jspecify.annotations.Nullable;

/**
 * A context that SIGINT and SIGTERM cancel. The signals are trapped while any is open.
 *
 * <p>A parent may cancel one on an M, which must not wait for a lock. That one stays listed until it is closed or a signal
 * comes, and a signal that finds nothing left to cancel is passed on.
 */
final class SignalContext extends CancellableContext {
    @GuardedBy("SignalContext.class")
    private static final List<SignalContext> OPEN = new ArrayList<>();

    @GuardedBy("SignalContext.class")
    private static final List<SignalTrap> TRAPS = new ArrayList<>();

    private SignalContext(@Nullable Binding<?> values, ContextScope own) {
        super(values, own);
    }

    static SignalContext open(@Nullable Binding<?> values, ContextScope own) {
        var context = new SignalContext(values, own);
        try {
            add(context);
        } catch (RuntimeException | Error e) {
            context.close();
            throw e;
        }
        return context;
    }

    @Override
    void cancel(Scope.Outcome outcome) {
        super.cancel(outcome);
        forgetCancelled();
    }

    private static synchronized void add(SignalContext context) {
        forgetCancelled();
        OPEN.add(context);
        if (!TRAPS.isEmpty()) return;
        for (String name : List.of("INT", "TERM")) TRAPS.add(new SignalTrap(name, SignalContext::cancelAll));
        try {
            TRAPS.forEach(SignalTrap::set);
        } catch (IllegalArgumentException e) {
            throw new IllegalStateException("This JVM does not handle SIGINT and SIGTERM. Start it without -Xrs.", e);
        }
    }

    private static synchronized void forgetCancelled() {
        OPEN.removeIf(context -> context.own.outcome() != null);
        if (!OPEN.isEmpty()) return;
        TRAPS.forEach(SignalTrap::release);
        TRAPS.clear();
    }

    /** Tells whether there was any to cancel. */
    private static synchronized boolean cancelAll(String signal) {
        forgetCancelled();
        boolean any = !OPEN.isEmpty();
        var outcome = new Scope.Outcome(new CancelledException("received " + signal));
        for (SignalContext context : OPEN) context.own.cancel(outcome);
        forgetCancelled();
        return any;
    }
}
