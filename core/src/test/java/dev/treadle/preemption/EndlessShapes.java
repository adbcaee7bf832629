package dev.treadle.preemption;

import dev.treadle.Go;
import dev.treadle.diagnostics.SchedulerStats;
import java.math.BigInteger;
import java.security.GeneralSecurityException;
import java.util.Arrays;
import java.util.concurrent.atomic.AtomicLong;
import java.util.regex.Pattern;
import javax.crypto.SecretKeyFactory;
import javax.crypto.spec.PBEKeySpec;

/** Adds one shape of endless work after another to a single P, and names each once it has been seen suspended. */
final class EndlessShapes {
    private static final AtomicLong STEPS = new AtomicLong();
    private static int started;
    private static volatile boolean moved;

    private EndlessShapes() {}

    static void main() throws InterruptedException {
        add("loop", "EndlessShapes.count(", EndlessShapes::count);
        add("wait", "EndlessShapes.count(", EndlessShapes::countAfterWait);
        add("deep", "EndlessShapes.count(", () -> countAtDepth(900));
        add("regex", ".match(", () -> Pattern.matches("(.*a){30}b", "a".repeat(100)));
        add("pbkdf2", "PBKDF2KeyImpl.deriveKey(", EndlessShapes::deriveKey);
        add("synchronized", "BigInteger.oddModPow(", EndlessShapes::raisePowers);
        add("initializer", "EndlessShapes.count(", NeverInitialized::touch);
    }

    private static void add(String name, String frame, Runnable shape) throws InterruptedException {
        Thread thread = Work.start(shape);
        started++;
        while (!Arrays.toString(thread.getStackTrace()).contains(frame)) Work.nap();
        Work.start(EndlessShapes::watchAllStand).join();
        IO.println(moved ? name + " ran while it was said to be suspended" : name);
    }

    /** Ends after a millisecond in which it had the P, and every shape was suspended. */
    private static void watchAllStand() {
        while (true) {
            long switches = switches();
            SchedulerStats state = Go.stats();
            long steps = STEPS.get();
            Work.compute(1);
            boolean stood = STEPS.get() == steps;
            if (state.suspended() == started && state.detached() == 0 && switches() == switches) {
                moved = !stood;
                return;
            }
        }
    }

    private static long switches() {
        SchedulerStats state = Go.stats();
        return state.preemptions() + state.detaches() + state.handOffs();
    }

    private static void count() {
        while (STEPS.incrementAndGet() > 0) {}
    }

    private static synchronized void awaitBriefly() {
        try {
            for (int i = 0; i < 2; i++) EndlessShapes.class.wait(1);
        } catch (InterruptedException e) {
            throw new AssertionError(e);
        }
    }

    private static void countAfterWait() {
        awaitBriefly();
        count();
    }

    private static void countAtDepth(int depth) {
        if (depth == 0) count();
        else countAtDepth(depth - 1);
    }

    private static void deriveKey() {
        try {
            SecretKeyFactory.getInstance("PBKDF2WithHmacSHA256")
                    .generateSecret(new PBEKeySpec(new char[8], new byte[16], Integer.MAX_VALUE, 256));
        } catch (GeneralSecurityException e) {
            throw new AssertionError(e);
        }
    }

    private static synchronized void raisePowers() {
        BigInteger modulus = BigInteger.ONE.shiftLeft(2203).subtract(BigInteger.ONE);
        BigInteger value = BigInteger.valueOf(3);
        while (value.signum() > 0) value = value.add(BigInteger.TWO).modPow(modulus, modulus);
    }

    private static final class NeverInitialized {
        static {
            count();
        }

        static void touch() {}
    }
}
