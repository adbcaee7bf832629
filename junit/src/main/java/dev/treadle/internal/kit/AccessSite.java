package dev.treadle.internal.kit;

import java.util.Arrays;
import java.util.HashMap;
import java.util.List;
import java.util.Map;

/**
 * A kind of instruction in one class, before which a search may switch goroutines. Rewritten code knows it by a number.
 * That depends on the order in which classes load, so no choice may be made from it.
 *
 * @param inProject false for a class from a jar
 * @param action what the log of steps calls it
 * @param subject what it touches, the same for all the accesses that can race with it
 */
public record AccessSite(String className, boolean inProject, Kind kind, String action, String subject) {
    /** How likely threads are to meet there. */
    public enum Kind {
        /** A monitor, a volatile field, or a call to {@code java.util.concurrent} or a {@code VarHandle}. */
        SYNCHRONIZING,
        /** A call to a collection or through an interface, which may or may not synchronize. */
        CALL,
        /** A plain field, or an array's element. */
        PLAIN
    }

    // Guarded by the class. A number is published with the class that holds it.
    private static final Map<AccessSite, Integer> NUMBERS = new HashMap<>();
    private static volatile AccessSite[] sites = new AccessSite[1024];

    public static AccessSite of(int number) {
        return sites[number];
    }

    /** Tells whether a class is in one of the packages, or below one. */
    public static boolean isIn(List<String> packages, String className) {
        for (String name : packages) {
            if (className.startsWith(name) && className.startsWith(".", name.length())) return true;
        }
        return false;
    }

    static synchronized int numberOf(AccessSite site) {
        Integer known = NUMBERS.get(site);
        if (known != null) return known;
        int number = NUMBERS.size();
        AccessSite[] all = number < sites.length ? sites : Arrays.copyOf(sites, number * 2);
        all[number] = site;
        sites = all;
        NUMBERS.put(site, number);
        return number;
    }
}
