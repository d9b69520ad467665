/*
 * rule_list.h
 *	  Every rule, in the order of application.
 *
 * RULE(name, description) stands for the function rule_<name> in
 * rules/<name>.c and the setting pg_pushdown.enable_<name>.  There is no
 * include guard: each reader defines RULE to suit itself.
 */

/* These open the way for filters, so they come first. */

/* These derive and move filters. */

/* These cut rows off, so they come after every filter is in place. */
