apiVersion: apiextensions.k8s.io/v1
kind: CustomResourceDefinition
metadata:
  name: membershipreports.quorum-scheduler.io
spec:
  group: quorum-scheduler.io
  scope: Namespaced
  names:
    kind: MembershipReport
    listKind: MembershipReportList
    plural: membershipreports
    singular: membershipreport
  versions:
    - name: v1alpha1
      served: true
      storage: true
      subresources:
        status: {}
      additionalPrinterColumns:
        - {name: Epoch, type: integer, jsonPath: .status.epoch}
        - {name: Voters, type: string, jsonPath: .status.voters}
        - {name: Leader, type: integer, jsonPath: .status.leader}
        - {name: Quorum, type: boolean, jsonPath: .status.quorumRead}
        - {name: Heartbeat, type: date, jsonPath: .status.heartbeatTime}
      schema:
        openAPIV3Schema:
          description: An application's own member list, on its way back to quorum-scheduler.
          type: object
          properties:
            apiVersion: {type: string}
            kind: {type: string}
            metadata: {type: object}
            status:
              type: object
              properties:
                ensembleID:
                  description: The ensembleID of the placement document that the reporter has read.
                  type: string
                epoch:
                  description: The epoch that the reporter had read before it asked the application.
                  type: integer
                  format: int64
                applicationID:
                  description: The application's own name for the ensemble, such as etcd's cluster id.
                  type: string
                  maxLength: 256
                voters:
                  description: The ids of the members that vote.
                  type: array
                  maxItems: 254
                  items: {type: integer, format: int32}
                learners:
                  description: The ids of the members that have no vote yet.
                  type: array
                  maxItems: 254
                  items: {type: integer, format: int32}
                reachable:
                  description: The ids of the voters and learners that take part in the ensemble now.
                  type: array
                  maxItems: 254
                  items: {type: integer, format: int32}
                leader:
                  description: The leader's id.
                  type: integer
                  format: int32
                quorumRead:
                  description: Whether a majority confirmed the member list. No other report ends a step.
                  type: boolean
                cannotHandOver:
                  description: Whether the application cannot be told which member should lead.
                  type: boolean
                noLearners:
                  description: Whether a new member counts towards the majority before it has started.
                  type: boolean
                cannotRecover:
                  description: Whether the application cannot go on from one member after the majority is lost.
                  type: boolean
                maxVoters:
                  description: The most voters that the application allows, if it has a limit.
                  type: integer
                  format: int32
                  minimum: 0
                lastRefusal:
                  description: Why the change that the document asks for has not been made.
                  type: string
                heartbeatTime:
                  description: When the application was asked.
                  type: string
                  format: date-time
                restSeconds:
                  description: How long the next heartbeat may take, while the ensemble is at rest.
                  type: integer
                  format: int32
                  minimum: 0
                members:
                  description: What the reporter knows of each member in its placement document.
                  type: array
                  maxItems: 254
                  items:
                    type: object
                    required: [id]
                    properties:
                      id: {type: integer, format: int32}
                      name: {type: string}
                      cluster: {type: string}
                      address: {type: string}
                      state: {type: string}
                      since:
                        description: The epoch at which the member was added.
                        type: integer
                        format: int64
                      reaches:
                        description: The ids of the members that this one heard from in its last round, itself included. Empty means unknown.
                        type: array
                        maxItems: 254
                        items: {type: integer, format: int32}
                      unreachableSince:
                        description: When the member was first missing from reachable, on the clock of heartbeatTime.
                        type: string
                        format: date-time
                      trouble:
                        description: What is wrong with this member.
                        type: string
                      version:
                        description: The version of the member's server.
                        type: string
                      roundTripMicroseconds:
                        description: What the reporter measures from itself to this member.
                        type: integer
                        format: int64
                      wants:
                        description: The member's wishes to stop, with or without a turn.
                        type: array
                        maxItems: 16
                        items:
                          type: object
                          required: [purpose, ticket]
                          properties:
                            purpose: {type: string, maxLength: 64}
                            ticket: {type: string, maxLength: 64}
                      returned:
                        description: The ticket of the member's turn, once the member can never use it again.
                        type: string
                      guarded:
                        description: Whether the member's pod can be evicted only during its turn.
                        type: boolean
                      refused:
                        description: What is wrong with a new configuration, which the member does not use.
                        type: string
                      loaded:
                        description: The SHA-256 of each file, by name, that the server read as it started.
                        type: object
                        additionalProperties: {type: string}
                      certificateExpires:
                        description: When the member's certificate, or the authority that signed it, stops being valid.
                        type: string
                        format: date-time
                alarms:
                  description: The application's own alarms. CORRUPT stops all change.
                  type: array
                  items: {type: string}
                warnings:
                  description: Risks that stop nothing. The scheduler copies them into the placement document.
                  type: array
                  items: {type: string}
