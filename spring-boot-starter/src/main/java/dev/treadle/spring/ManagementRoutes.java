package dev.treadle.spring;

/** Tells the routes that serve operators from the application's, without needing Actuator's classes. */
interface ManagementRoutes {
    enum Kind {
        APPLICATION,
        /** Never shed, since it is wanted most during an overload. */
        MANAGEMENT,
        /** Never shed, and heavy. */
        PROBE
    }

    Kind kindOf(String pattern);
}
